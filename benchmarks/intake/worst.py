"""Ingests the costliest inputs of each format under a cap of 1 GB, and prints what each took.

Usage: python worst.py MEMSTONE FOLDER [NAME...]. It needs Linux with prlimit, and 1 GB in FOLDER. The cap is
RLIMIT_DATA, which counts the heap and the mapped index files. The store has no model.
"""

import base64
import gzip
import itertools
import os
import random
import shutil
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

CAP = 1_000_000_000
MIB = 1 << 20
Parts = Iterable[str]
Writer = Callable[[Path], None]


def times(unit: str, count: int) -> Iterator[str]:
    for done in range(0, count, 10_000):
        yield unit * min(10_000, count - done)


def filling(unit: str, mib: float) -> Iterator[str]:
    return times(unit, int(mib * MIB) // len(unit))


def rows(count: int) -> Iterator[str]:
    rng = random.Random(1)
    yield "Date,Place,Category,Amount\n"
    for _ in range(count):
        yield f"2024-{rng.randint(1, 12):02}-{rng.randint(1, 28):02},Shop {rng.randint(1, 5000)},Food,{rng.randint(1, 99_999) / 100:.2f}\n"


def new_words(mib: int) -> Iterator[str]:
    for line in range(mib * MIB // 80):
        yield " ".join(f"w{line * 8 + i:08}" for i in range(8)) + "\n"


def join(*parts: str | Parts) -> Iterator[str]:
    return itertools.chain.from_iterable([part] if isinstance(part, str) else part for part in parts)


def text(*parts: str | Parts) -> Writer:
    def write(path: Path) -> None:
        with gzip.open(path, "wt") if path.suffix == ".gz" else path.open("w") as out:
            out.writelines(join(*parts))

    return write


def zipped(files: dict[str, Parts]) -> Writer:
    """The files are stored as they are, since the limit on unpacking goes by an archive's size."""

    def write(path: Path) -> None:
        with zipfile.ZipFile(path, "w") as archive:
            for name, parts in files.items():
                with archive.open(name, "w") as out:
                    out.writelines(part.encode() for part in parts)

    return write


def small_files(count: int) -> Writer:
    return lambda path: zipped({f"{n}.txt": ["a"] for n in range(count)})(path)


def pdf(pages: int, lines: int, padding_mib: int = 0) -> Writer:
    """Every page shows the same lines of 40 short words, in type that is 1 point high."""

    def write(path: Path) -> None:
        content = zlib.compress(b"BT /F 1 Tf 1.2 TL 9 9000 Td " + (b"(" + b"ab " * 40 + b")'") * lines + b" ET")
        kids = " ".join(f"{5 + i} 0 R" for i in range(pages))
        objects = [
            b"<</Type/Catalog/Pages 2 0 R>>",
            f"<</Type/Pages/Count {pages}/Kids[{kids}]/MediaBox[0 0 99 9009]/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>".encode(),
            b"<</Filter/FlateDecode/Length %d>>stream\n%s\nendstream" % (len(content), content),
            b"<</Length %d>>stream\n%s\nendstream" % (padding_mib * MIB, bytes(padding_mib * MIB)),
            *[b"<</Type/Page/Parent 2 0 R/Contents 3 0 R>>"] * pages,
        ]
        with path.open("wb") as out:
            out.write(b"%PDF-1.4\n")
            entries = b""
            for number, body in enumerate(objects, 1):
                entries += b"%010d 00000 n \n" % out.tell()
                out.writelines([b"%d 0 obj\n" % number, body, b"\nendobj\n"])
            size = len(objects) + 1
            out.write(b"xref\n0 %d\n0000000000 65535 f \n%strailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (size, entries, size, out.tell()))

    return write


def docx(*body: str | Parts) -> Writer:
    return zipped({"word/document.xml": join("<document><body>", *body, "</body></document>")})


def xlsx(strings: Parts, sheet: Parts) -> Writer:
    return zipped(
        {
            "xl/workbook.xml": ['<workbook><sheets><sheet name="s" id="1"/></sheets></workbook>'],
            "xl/_rels/workbook.xml.rels": [
                '<Relationships><Relationship Id="1" Type="/worksheet" Target="s.xml"/>',
                '<Relationship Id="2" Type="/sharedStrings" Target="sharedStrings.xml"/></Relationships>',
            ],
            "xl/sharedStrings.xml": join("<sst>", strings, "</sst>"),
            "xl/s.xml": join("<worksheet><sheetData>", sheet, "</sheetData></worksheet>"),
        }
    )


def ods(copies: int) -> Writer:
    row = f'<table-row number-rows-repeated="{copies}"><table-cell number-columns-repeated="4"><p>a</p></table-cell></table-row>'
    header = "".join(f"<table-cell><p>{name}</p></table-cell>" for name in ["One", "Two", "Three", "Four"])
    content = f"<document-content><body><spreadsheet><table><table-row>{header}</table-row>{row}</table></spreadsheet></body></document-content>"
    return zipped({"META-INF/manifest.xml": ["<manifest/>"], "content.xml": [content]})


def epub(chapter: Parts) -> Writer:
    package = '<package><item id="c" href="c.html" media-type="text/html"/><itemref idref="c"/></package>'
    return zipped({"META-INF/container.xml": ['<rootfile full-path="p.opf"/>'], "p.opf": [package], "c.html": chapter})


MAIL = "From: a@example.com\nMessage-ID: <1@example.com>\nSubject: s\n"
SENTENCE = "The river runs past the old mill and on to the sea. "
PARAGRAPH = "<p>" + SENTENCE * 20


def attached(name: str, parts: Parts) -> Iterator[str]:
    yield MAIL + f"Content-Type: application/octet-stream; name={name}\nContent-Transfer-Encoding: base64\n\n"
    yield base64.encodebytes("".join(parts).encode()).decode()


WITHIN: dict[str, Writer] = {
    "rows-10k.csv": text(rows(10_000)),
    "rows-100k.csv": text(rows(100_000)),
    "rows-600k.csv": text(rows(600_000)),
    "wide.csv": text(",".join(f"c{i}" for i in range(150)) + "\n", times("1," * 149 + "1\n", 40_000)),
    "new-words.txt": text(new_words(40)),
    "prose.txt": text(filling(SENTENCE * 10 + "\n\n", 120)),
    "table.md": text("a|b\n-|-\n", times("x|1\n", 500_000)),
    "tags.html": text(times("<p>a", 2_990_000)),
    "tree.html": text(times("<p>a", 149_000)),
    "table.html": text("<table><tr><th>a<th>b", times("<tr><td>x<td>1", 199_000), "</table>", filling(PARAGRAPH, 60)),
    "values.json": text('{"a":[', times('"' + "abcdefghij" * 4 + '",', 1_490_000), "1]}"),
    "objects.json": text('{"a":[', times('{"b":1},', 212_000), "1]}"),
    "mended.json": text('{"a":[', times('"' + "abcdefghij" * 4 + '",', 1_490_000), "]}"),
    "line.jsonl": text('{"a":"', filling(SENTENCE, 63), '"}\n{"a":"b"}\n'),
    "cell.ipynb": text('{"cells":[{"cell_type":"code","source":[', times('"abcdefghijklmnopq\\n",', 1_490_000), '""]}]}'),
    "lines.eml": text(MAIL + "Content-Type: text/plain; format=flowed\n\n", times("a a a a\n", 1_990_000)),
    "quotes.eml": text(MAIL + "\n", times("> a b c d e f\n\n", 990_000)),
    "headers.eml": text(MAIL, times("a:" + "b" * 30 + "\n", 1_990_000), "\nbody"),
    "page.eml": text(MAIL + "Content-Type: text/html\n\n", times("<p>The river runs past it.", 590_000)),
    "attached.eml": text(attached("v.json", join('{"a":[', times('"' + "abcdefghi" * 3 + '",', 1_490_000), "1]}"))),
    "table.docx": docx("<tbl>", times("<tr><tc><p><t>x</t></p></tc><tc><p><t>1</t></p></tc></tr>", 250_000), "</tbl>"),
    "strings.xlsx": xlsx(times("<si><t>abcdefgh</t></si>", 3_300_000), ['<row><c t="s"><v>1</v></c></row>']),
    "rows.ods": ods(330_000),
    "chapter.epub": epub(join("<table>", times("<tr><td>x<td>1", 199_000), "</table>", filling(PARAGRAPH, 60))),
    "files.zip": small_files(280_000),
    "words.pdf": pdf(18, 800, padding_mib=250),
    "page.pdf": pdf(1, 7_000),
    "pages.pdf": pdf(50_000, 1),
}

PAST: dict[str, Writer] = {
    "many-rows.csv": text("a,b\n", filling("x,1\n", 255)),
    "many-cells.csv": text(",".join(f"c{i}" for i in range(150)) + "\n", filling("1," * 149 + "1\n", 255)),
    "many-words.txt": text(new_words(255)),
    "many-headings.md": text(filling("# a\nb\n", 255)),
    "many-lines.jsonl": text(filling('{"a":1}\n', 255)),
    "many-objects.json": text("[", filling('{"a":1},', 255), "{}]"),
    "many-turns.txt": text(filling("17/03/2025, 09:15 - Ana: hi\n", 255)),
    "many-mails.mbox": text(filling("From a Mon Mar 17 09:15:00 2025\n" + MAIL + "\nhi\n", 255)),
    "many-rows.ofx": text("<OFX>", filling("<STMTTRN><TRNAMT>1", 255), "</OFX>"),
    "many-tags.html.gz": text(filling("<p>a", 30)),
    "many-values.json": text('{"a":[', filling("1,", 255), "1]}"),
    "long-line.csv": text(filling("a", 255)),
    "long.eml": text(MAIL + "\n", filling("a\n", 255)),
    "many-rows.ods": ods(16_000_000),
    "many-cells.docx": docx("<tbl>", filling("<tr><tc><p><t>x</t></p></tc></tr>", 250), "</tbl>"),
    "many-letters.pdf": pdf(1, 200_000),
    "many-pages.pdf": pdf(50_001, 1),
}


def ingest(memstone: str, path: Path) -> str:
    store = path.with_name("store")
    with path.with_name("output").open("w+") as output:
        command = ["prlimit", f"--data={CAP}", memstone, "--store", str(store), "--model", "none", "ingest", str(path)]
        child = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        output.seek(0)
        said = output.readline().strip().replace(str(path), "")
    shutil.rmtree(store, ignore_errors=True)
    outcome = {0: "read", 1: "refused"}.get(os.waitstatus_to_exitcode(status), "DIED")
    return f"{outcome:8} {usage.ru_maxrss * 1024 // 10**6:4} MB {usage.ru_utime + usage.ru_stime:6.1f} s  {said[:150]}"


def main() -> None:
    memstone, folder, *names = sys.argv[1:]
    inputs = WITHIN | PAST
    for name in names or inputs:
        path = Path(folder, name).resolve()
        # A child starts with its parent's peak, so another process does the writing.
        if os.fork() == 0:
            inputs[name](path)
            os._exit(0)
        os.wait()
        print(f"{name:18} {ingest(memstone, path)}", flush=True)
        path.unlink()


if __name__ == "__main__":
    main()
