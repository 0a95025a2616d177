"""Work on a project as a whole: set-up, split, check, audit, stats, evaluation, import and export."""
