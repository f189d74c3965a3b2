"""A user's table again, with only the corrected times changed and our columns after theirs."""

import shutil
from dataclasses import replace
from pathlib import Path

from whenabouts.core.storage import replacing
from whenabouts.labels.changes import Changes
from whenabouts.labels.options import Reading
from whenabouts.labels.tables.edits import edits_for
from whenabouts.labels.tables.headers import label_roles
from whenabouts.labels.tables.sheets import read_sheets
from whenabouts.labels.tables.text_edits import edited_text


def rewrite(source: Path, reading: Reading, changes: Changes, out: Path) -> None:
    sheets, _ = read_sheets(source, label_roles(reading.columns), reading.encoding)
    with replacing(out) as scratch:
        if not any(change.moves or change.columns for change in changes.values()):
            shutil.copyfile(source, scratch)
        elif sheets[0].worksheet:
            from whenabouts.labels.tables.workbook_edits import write_workbook

            write_workbook(source, [(sheet, edits_for(sheet, reading, changes)) for sheet in sheets], scratch)
        else:
            rows = list(sheets[0].rows)
            edits = edits_for(replace(sheets[0], rows=iter(rows)), reading, changes)
            scratch.write_bytes(edited_text(source, reading.encoding, sheets[0], (place for place, _ in rows), edits))
