"""Init, uninstall and inspect, across the vault and every host."""

from collections.abc import Callable, Iterable, Sequence

from cuecard import hosts
from cuecard.errors import CuecardError
from cuecard.hosts.host import Host
from cuecard.hosts.kit import exclusion
from cuecard.hosts.kit.checks import Finding
from cuecard.hosts.kit.plan import Form, Plan
from cuecard.system import transaction
from cuecard.system.project import Project
from cuecard.upkeep.setup import vault


def init(
    project: Project,
    names: Iterable[str],
    *,
    form: Form,
    ask: vault.Ask,
    apply: bool = False,
    tools: Sequence[str] = (),
) -> Plan:
    """Plan the set-up, and with `apply` make it. With no hosts named, those that are installed or set up are.

    `tools` are the sets of MCP tools to serve beside `core`, which deliveries refer to. Without any, they stay.
    """

    def fill(plan: Plan) -> None:
        if tools:
            plan.record.tools, plan.sets_tools = list(dict.fromkeys(("core", *tools))), True
        for name in dict.fromkeys(names) or _found(plan):
            hosts.every()[name].install(plan)
        if form == "user":
            plan.remark("In a project that was set up before, run `cuecard init` again so that no hook runs twice.")
            return
        vault.install(plan, ask)
        exclusion.add_local_context(plan)
        plan.record.root = str(plan.main)
        plan.record_place(is_set_up=True)
        if apply:
            project.make_data_dir()

    return _run(project, form, fill, apply)


def uninstall(project: Project, *, user: bool = False, apply: bool = False) -> Plan:
    """Plan the removal of what init added to the project or for the user, and with `apply` make it."""

    def fill(plan: Plan) -> None:
        for host in hosts.every().values():
            host.uninstall(plan)
        if user:
            if plan.changes:
                plan.remark("A project that relied on these hooks gets no notes and no guards until its next `init`.")
            return
        vault.uninstall(plan)
        if others := plan.set_up_elsewhere:
            plan.remark(f"{others[0]} is set up too. Until you uninstall there, its hooks may still answer here.")
        else:
            exclusion.remove_local_context(plan)
        plan.record_place(is_set_up=False)
        if plan.spares_the_teams and not plan.record.files:  # while another worktree is set up, they stay
            plan.remark("Uninstall again to clear the team's entries too.")

    return _run(project, "user" if user else "private", fill, apply)


def inspect(project: Project) -> list[Finding]:
    found = {name: list(host.inspect(project)) for name, host in hosts.every().items()}
    if not any(found.values()):
        return [Finding(False, "hosts", "none is set up.", "Run `cuecard init`.")]
    findings = [finding for each in found.values() for finding in each]
    for name, host in hosts.every().items():
        if not found[name] and host.is_installed:
            findings.append(Finding(True, name, "installed, but not set up", f"Run `cuecard init --host {name}`."))
    return findings


def _found(plan: Plan) -> list[str]:
    def is_set_up(host: Host) -> bool:
        return plan.would_change(lambda: host.uninstall(plan))

    if names := [name for name, host in hosts.every().items() if host.is_installed or is_set_up(host)]:
        plan.remark(f"Found {', '.join(names)}. To choose, pass --host.")
    else:
        plan.remark(
            f"No agent was found on this machine, so {hosts.default().title} is set up. For another, pass --host."
        )
    return names or [hosts.default().name]


def _run(project: Project, form: Form, fill: Callable[[Plan], None], apply: bool) -> Plan:
    """Make a plan. With `apply`, make and apply it under the lock: a host may have written since it was shown."""
    if not apply:
        plan = Plan(project, form)
        fill(plan)
        return plan
    try:
        with transaction.locked(project.root):
            plan = _run(project, form, fill, apply=False)
            plan.apply()
            return plan
    except OSError as error:
        raise CuecardError(
            f"{error.filename}: cannot be written ({error.strerror}), so nothing was changed. Check it."
        ) from error
