import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cuecard import CuecardError

NOTES = {
    "n01": "The engine is in C++17 and uses std::vector.",
    "n02": "The client is in C# on .NET.",
    "n03": "The driver is in plain C, with a vector of std handles.",
    "n04": "Never commit with --no-verify.",
    "n05": "There is no need to verify a login to auth in src.",
    "n06": "Call getUserById or parse_config_file in src/auth/login.ts.",
    "n07": "OPS-4417 was fixed in v1.2.3.",
    "n08": "OPS-4418 was fixed in 1.3.2, and 4417 others were not.",
    "n09": "We deploy with kubernetes.",
    "n10": "部署前先清空缓存目录",
    "n11": "東京のサーバーを再起動する",
    "n12": "데이터베이스를 백업합니다",
    "n13": "Правила выпуска; Łódź; Straße; हिन्दी भाषा; قاعدة البيانات",
    "n14": "Prefer a?.b and x => y 🚀",
    "n15": "See [[Router#Retries]], Invoice#total and counter++.",
    "n16": "Raise HTTPTimeoutError from __init__ if $HOME is unset.",
}
FOUND = {
    "n01": ["C++", "c++", "std::vector"],
    "n02": ["C#", ".NET"],
    "n03": ["C"],
    "n04": ["--no-verify", "no-verify"],
    "n06": ["getUserById", "getuserbyid", "user", "parse_config_file", "config", "src/auth/login.ts", "login.ts"],
    "n07": ["OPS-4417", "ops-4417", "ＯＰＳ－４４１７", "1.2.3", "v1.2.3"],
    "n08": ["OPS-4418", "v1.3.2"],
    "n09": ["deploying", "DEPLOYS", "kuberntes", "kubernetse", "kubernettes"],
    "n10": ["缓存", "清空缓存", "缓"],
    "n11": ["サーバー", "ｻｰﾊﾞｰ", "再起動"],
    "n12": ["백업"],
    "n13": ["ПРАВИЛА", "lodz", "strasse", "हिन्दी", "البيانات"],
    "n14": ["?.", "=>", "🚀"],
    "n15": ["router", "retries", "invoice", "counter"],
    "n16": ["timeout", "http", "__init__", "$HOME"],
}


@pytest.fixture
def tokens(project):
    for name, text in NOTES.items():
        project.write(f"{name}.md", text)
    return project


@pytest.mark.parametrize("model", ["", "none"], ids=["with the model", "by keyword"])
def test_every_kind_of_token_puts_its_note_first(tokens, monkeypatch, model):
    monkeypatch.setenv("CUECARD_MODEL", model)
    expected = {query: [name] for name, queries in FOUND.items() for query in queries}
    assert {query: tokens.found(query, limit=1) for query in expected} == expected


def test_c_plus_plus_and_c_sharp_do_not_match_each_other_or_c(tokens, keyword_only):
    assert [tokens.found(query) for query in ("C++", "C#", "C")] == [["n01"], ["n02"], ["n03"]]


@pytest.mark.parametrize("query", ['"kubernetes', "NOT kubernetes", "-kubernetes", "(kubernetes*", "tag:kubernetes"])
def test_typed_text_is_never_query_syntax(tokens, query):
    assert tokens.found(query)[0] == "n09"


@settings(derandomize=True, database=None, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck))
@given(query=st.text(st.characters(exclude_categories=()) | st.sampled_from("\0\udce9\ud800 \\*[c+#"), max_size=12))
def test_any_text_is_answered_and_why_agrees_with_the_search(tokens, query):
    found = tokens.found(query, limit=100)
    assert tokens.knowledge.why("n14", query).rank == (found.index("n14") + 1 if "n14" in found else None)


def test_a_note_is_found_by_its_meaning_alone(engineering):
    engineering.write("pets.md", "Dogs and puppies are welcome at the office.")
    hit = engineering.knowledge.search("canine")[0]
    assert (hit.id, hit.reason.partition(":")[0]) == ("pets", "meaning")


def test_titles_tags_descriptions_aliases_and_file_names_are_searched(project, keyword_only):
    project.write("orca.md", "---\ntitle: Walrus\ntags: [narwhal]\ndescription: Beluga\naliases: [dugong]\n---\nText")
    assert [project.found(word) for word in ("orca", "walrus", "narwhal", "beluga", "dugong")] == [["orca"]] * 5


def test_hits_come_best_first_once_each_with_a_reason(engineering):
    hits = engineering.knowledge.search("roll back a database migration", limit=3)
    assert hits[0].id == "database-migrations"
    assert len({hit.id for hit in hits}) == 3
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert all("words: " in hit.reason and hit.snippet for hit in hits)


def test_equal_notes_come_in_the_order_of_their_paths(project):
    for name in "qxk":
        project.write(f"{name}.md", "# Same\n\nwalrus")
        assert project.found("walrus") == sorted(path.stem for path in project.vault.iterdir())


def test_a_long_query_is_read_at_both_ends(tokens):
    assert {"n07", "n09"} <= set(tokens.found("OPS-4417 " + "filler " * 200_000 + "kubernetes"))


def test_the_limit_may_be_zero_but_not_negative(tokens):
    assert tokens.found("fixed", limit=0) == []
    with pytest.raises(CuecardError, match="0 or more"):
        tokens.found("fixed", limit=-1)


def test_the_command_line_takes_an_option_as_text_and_no_hit_is_an_empty_list(tokens):
    hit = tokens.json("search", "--no-verify")[0]
    assert (hit["id"], hit["scope"], hit["snippet"]) == ("n04", "project", NOTES["n04"])
    assert tokens.json("search", "qzxjvwk") == []


def test_why_gives_the_rank_the_words_and_the_leader(tokens):
    told = tokens.knowledge.why("n08", "OPS-4417 fixed")
    assert told.rank == 2
    assert all(part in told.search for part in ("words: ops, 4417, fixed", "lacks: ops-4417", "n07 leads"))


def test_why_explains_a_typo_a_symbol_and_a_miss(tokens):
    assert "kuberntes (respelled)" in tokens.knowledge.why("n09", "kuberntes").search
    assert (tokens.knowledge.why("n14", "=>").rank, tokens.knowledge.why("n09", "=>").rank) == (1, None)
    printed = tokens.run("why", "n09", "banana bread").stdout
    assert "not found; it has none of the words (banana, bread), and its meaning scores" in printed
