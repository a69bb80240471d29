"""One small table, and the ways in which teams save it."""

import gzip
import io
import unicodedata
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fairautoml_trainer.data.sources import read_table
from tables import job, loans, prepare
from testbed.manifests import PARITY

_random = np.random.default_rng(1)
TABLE = loans(1200).assign(
    opened=pd.Timestamp("2020-01-01") + pd.to_timedelta(_random.integers(0, 900, 1200), "D"),
    balance=np.where(_random.random(1200) < 0.05, np.nan, _random.normal(2000, 3000, 1200).round(2)),
    town=_random.choice(["Zürich", "New York, NY", 'the "Hill"'], 1200),
    zip=_random.choice(["02134", "10001"], 1200),
    owner=_random.random(1200) < 0.5,
)


def csv(frame=TABLE, **options):
    return frame.to_csv(**{"index": False} | options)


def parquet(table, **options):
    pq.write_table(
        table if isinstance(table, pa.Table) else pa.Table.from_pandas(table), file := io.BytesIO(), **options
    )
    return file.getvalue()


def grouped(thousands, decimal):
    marks = str.maketrans({",": thousands, ".": decimal})
    text = {
        name: TABLE[name].map(f"{{:,.{digits}f}}".format, "ignore").str.translate(marks)
        for name, digits in (("balance", 2), ("amount", 0), ("income", 3))
    }
    return TABLE.assign(**text)


def prepared_from(folder, files, uri=".", data=(), **changes):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    changes = {"constraints": [PARITY | {"maxDifference": 0.3}]} | changes
    spec = job(data={"uri": uri} | dict(data), **changes).spec
    table = read_table(spec, folder)
    return prepare(table.frame, spec, None, table.layout)


def _spark():
    files = {"_temporary/0/part-0.csv": "a,b", "_SUCCESS": "", ".part-0.crc": b"\0\xff", "q.csv.metadata": b"\xff"}
    for number, ((town, opened), rows) in enumerate(TABLE.groupby(["town", TABLE.opened.dt.year])):
        folder = f"town={town.replace(',', '%2C').replace(chr(34), '%22')}"
        rows = rows.drop(columns="town").iloc[:, :: (-1) ** number]
        files[f"{folder}/{opened}.snappy.parquet"] = parquet(rows, use_deprecated_int96_timestamps=True)
        files[f"{folder}/empty.parquet"], files[f"{folder}/nothing"] = parquet(rows[:0]), ""
    return files


CSV = csv()
HEADER, BODY = CSV.split("\n", 1)
_typed = TABLE.astype({"income": "float32", "children": "uint8", "region": "category", "age": "str"}).assign(
    opened=TABLE.opened.dt.date, balance=TABLE.balance.map(lambda x: Decimal(f"{x:.2f}"), "ignore")
)
_zoned = TABLE.assign(opened=TABLE.opened.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
_shouted = TABLE.rename(columns=str.upper).assign(SEX=TABLE.sex.str.title(), DECISION=TABLE.decision.str.upper())
_uneven = TABLE.assign(sex=TABLE.sex.mask(TABLE.index % 7 == 0, " " + TABLE.sex.str.upper()))

FORMS = {
    "plain": {"t.csv": CSV},
    "windows": {"my table [1]*.CSV": CSV.replace("\n", "\r\n").encode("utf-8-sig")},
    "mixed line ends": {"t.csv": CSV.replace("\n", "\r\n", 5).replace("\n", "\r", 9)},
    "semicolons, all quoted": {"t.csv": csv(sep=";", quoting=1)},
    "gzipped tabs": {"t.tsv.gz": gzip.compress(csv(sep="\t").encode())},
    "backslashes as Spark escapes": {"t.csv": csv(doublequote=False, escapechar="\\", quoting=1)},
    "padded": {"t.csv": csv(sep="|").replace("|", " | ").replace('""" |', '"""|')},
    "pandas index": {"t.csv": csv(TABLE.sample(frac=1, random_state=0), index=True)},
    "empty rows": {"t.csv": f"{HEADER}\n\n   \n{BODY}{',' * HEADER.count(',')}\n\n"},
    "trailing separators": {"t.csv": CSV.replace("\n", ",,\n")},
    "title": {"t.csv": f"Loans, by decision\n\n{CSV}"},
    "title that is the target's name": {"t.csv": f"decision\n{CSV}"},
    "two header rows": {"t.csv": ",".join(f"X{place}" for place in range(TABLE.shape[1])) + f"\n{CSV}"},
    "title of two lines, and Excel's sep line": {"t.csv": f'sep=;\n"Loans\nof 2020";\n\n{csv(sep=";")}'},
    "files joined end to end": {"t.csv": csv(TABLE[:500]) + csv(TABLE[500:])},
    "gzipped without saying so": {"t": gzip.compress(CSV.encode())},
    "Hive's nulls": {"t.csv": csv(na_rep="\\N")},
    "SAS's nulls and dates": {"t.csv": csv(na_rep=".", date_format="%d%b%Y:%H:%M:%S")},
    "Athena's timestamps": {"t.csv": csv(date_format="%Y-%m-%d %H:%M:%S.000 UTC")},
    "floats that lost their last digit": {
        "t.csv": csv(TABLE.assign(income=np.nextafter(TABLE.income, 2 * TABLE.income)))
    },
    "row of units": {"t.csv": f"{HEADER}\nkEUR{',' * HEADER.count(',')}\n{BODY}"},
    "equal copies of a column": {"t.csv": csv(pd.concat([TABLE, TABLE.age], axis=1))},
    "other case": {"t.csv": csv(_shouted)},
    "uneven case": {"t.csv": csv(_uneven)},
    "decomposed accents": {"t.csv": unicodedata.normalize("NFD", CSV)},
    "NA from R": {"t.csv": csv(na_rep="NA")},
    "decimal commas": {"t.csv": csv(sep=";", decimal=",")},
    "thousands commas": {"t.csv": csv(grouped(",", "."))},
    "thousands points": {"t.csv": csv(grouped(".", ","), sep=";")},
    "thousands spaces": {"t.csv": csv(grouped("\u00a0", ","), sep="\t")},
    **{
        f"dates as {spelling}": {"t.csv": csv(date_format=spelling)}
        for spelling in ("%d/%m/%Y", "%-m/%-d/%Y %-I:%M %p", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%Y-%m-%dT%H:%M:%SZ")
    },
    "dates as a spreadsheet's numbers": {
        "t.csv": csv(TABLE.assign(opened=(TABLE.opened - pd.Timestamp("1899-12-30")).dt.days))
    },
    "parquet without a name": {"t": parquet(TABLE.sample(frac=1, random_state=0))},
    "parquet with other types": {"t.parquet": parquet(_typed, row_group_size=500)},
    "parquet with a time zone": {"t.parquet": parquet(_zoned)},
    "parts in both formats": {
        "a.csv": csv(TABLE[:50]),
        "b.parquet": parquet(TABLE[50:]),
        "c.csv": HEADER,
        "d.csv": "\n",
    },
    "parts of one row": {f"{row}.csv": csv(TABLE[row : row + 1]) for row in range(40)} | {"z.csv": csv(TABLE[40:])},
    "as Spark writes it": _spark(),
}
FORMS_WITH_SETTINGS = {
    "no header": ({"t.csv": f"|junk\n{BODY}"}, {"columns": list(TABLE.columns)}),
    "a header after all": ({"t.csv": CSV}, {"columns": sorted(TABLE.columns)}),
    "windows-1252": ({"t.csv": CSV.encode("cp1252")}, {"encoding": "windows-1252"}),
    "Excel's Unicode text": ({"t.txt": csv(sep="\t").encode("utf-16")}, {"encoding": "utf-16"}),
    "Hive's separator": ({"t": csv(sep="\x01")}, {"separator": "\x01"}),
    "years of two digits": ({"t.csv": csv(date_format="%d/%m/%y")}, {"dateFormat": "%d/%m/%y"}),
    "dates without separators": ({"t.csv": csv(date_format="%d%m%Y")}, {"dateFormat": "%d%m%Y"}),
    "quotes as ordinary text": ({"t.tsv": csv(sep="\t", quoting=3)}, {"quote": "None"}),
    "a word for blanks": ({"t.csv": csv(na_rep="missing")}, {"nullValues": ["missing"]}),
    "a title with a stray quote": ({"t.csv": f'"Loans" of 2020\n{CSV}'}, {"skipRows": 1}),
}
