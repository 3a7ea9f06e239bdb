"""Files that people publish by mistake, known by their first bytes, with how to convert each."""

import re
from string import Template

from scorestream_client.errors import ScorestreamError

_SAVE_AS = 'save the sheet as "CSV UTF-8"'
PUBLISH = "publish KIND -"
_PIPE = "pipe it in, as in `{} | scorestream $command`"
_PANDAS = 'convert it with `pandas.{}(FILE).to_json("events.jsonl", orient="records", lines=True, date_format="iso")`'
_FORMATS = (
    (rb"PK\x03\x04", "an xlsx or ods workbook, or another ZIP archive", f"{_SAVE_AS}, or unzip it"),
    (rb"\xd0\xcf\x11\xe0", "an xls workbook, or an xlsx one with a password", _SAVE_AS),
    (rb"PAR1\x15", "Parquet", _PANDAS.format("read_parquet")),
    (rb"ARROW1\0", "Arrow or Feather", _PANDAS.format("read_feather")),
    (rb"\x1f\x8b", "compressed with gzip", _PIPE.format("gzip -dc FILE")),
    (rb"\x28\xb5\x2f\xfd", "compressed with zstd", _PIPE.format("zstd -dc FILE")),
    (rb"BZh\d1AY&SY", "compressed with bzip2", _PIPE.format("bzip2 -dc FILE")),
    (rb"\xfd7zXZ\0", "compressed with xz", _PIPE.format("xz -dc FILE")),
    *(
        (start, f"text in {name}, not UTF-8", f"save it as UTF-8, or {_PIPE.format(f'iconv -f {name} -t UTF-8 FILE')}")
        for start, name in (
            (rb"\xff\xfe\0\0|\0\0\xfe\xff", "UTF-32"),
            (rb"\xff\xfe|\xfe\xff", "UTF-16"),
            (rb"[^\0]\0[^\0]\0|[\[{]\0\n", "UTF-16LE"),
            (rb"\0[^\0]\0[^\0]", "UTF-16BE"),
        )
    ),
)


def refuse_other_formats(start: bytes, command: str = PUBLISH) -> None:
    """Raises ScorestreamError if a file that starts so is not text in UTF-8."""
    for pattern, name, advice in _FORMATS:
        if re.match(pattern, start):
            raise ScorestreamError(f"The file is {name}: {Template(advice).substitute(command=command)}.")
