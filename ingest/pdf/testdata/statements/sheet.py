"""Made-up transactions, and three ways to put them on a page."""

import random
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from fpdf import FPDF  # type: ignore[import-not-found,unused-ignore]
from reportlab.pdfgen.canvas import Canvas  # type: ignore[import-not-found,import-untyped,unused-ignore]

FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"
SHOPS = [
    "HILLSIDE BAKERY TBILISI",
    "RIVER TAXI 4471",
    "7 SEAS FISH BAR",
    "TOTAL SERVICE STATION 22",
    "OLD TOWN PHARMACY",
    "BOOKS & MAPS LTD",
    "MAY FLOWERS 0800 111",
    "CITY POWER DIRECT DEBIT",
]
DETAILS = ["CARD 4410 PORTLAND OR", "REF 88231904", "12.50 EUR AT 1.0825", "VALUE DATE 14 MAR"]
PAYERS = ["NORTHWIND WAGES", "REFUND GARDEN CENTRE"]
SHOPS_RU = ["Пекарня Колосок", "Такси Ветер 24", "Аптека на Садовой", "ООО «Северный свет»", "KNIGI I KARTY"]
DETAILS_RU = ["Операция по карте ****4410", "по договору 17 от 01.02.2024", "в т.ч. НДС 20% - 120,00"]
PAYERS_RU = ["Заработная плата", "Возврат покупки"]


@dataclass
class Row:
    day: date
    lines: list[str]
    cents: int  # what the account gains
    balance: int


def make_rows(count: int, first: date, opening: int, russian: bool = False, wrap: int = 1) -> list[Row]:
    shops, details, payers = (SHOPS_RU, DETAILS_RU, PAYERS_RU) if russian else (SHOPS, DETAILS, PAYERS)
    rows = []
    balance = opening
    for i, offset in enumerate(sorted(random.choices(range(30), k=count))):
        incoming = i % 7 == 3
        cents = random.randint(2_000, 60_000) if incoming else -random.choice([random.randint(99, 3_000), random.randint(99, 20_000)])
        cents *= 37 if russian else 1
        balance += cents
        lines = [random.choice(payers if incoming else shops), *random.sample(details, random.randint(0, wrap))]
        rows.append(Row(first + timedelta(offset), lines, cents, balance))
    return rows


def us(cents: int) -> str:
    return f"{cents / 100:,.2f}"


def ru(cents: int) -> str:
    return us(cents).replace(",", "\u00a0").replace(".", ",")


def de(cents: int) -> str:
    return ru(cents).replace("\u00a0", ".")


def out_and_in(row: Row, spell: Callable[[int], str], empty: str = "") -> list[str]:
    return [spell(-row.cents), empty] if row.cents < 0 else [empty, spell(row.cents)]


class Sheet:
    """Lines of text at given places, drawn in the order of columns as many banks do."""

    def __init__(self, size: float = 8, font: str = "Helvetica") -> None:
        self.size = size
        self.font = font
        self.pages: list[list[tuple[float, float, str]]] = [[]]
        self.y = 50.0
        self.on_new_page: Callable[[], None] = lambda: None

    def line(self, places: Sequence[float], texts: Sequence[str], gap: float = 0) -> None:
        """A negative place is the right edge of its text."""
        self.y += gap
        self.pages[-1] += [(x, self.y, text) for x, text in zip(places, texts, strict=False) if text]
        self.y += self.size * 1.2

    def text(self, text: str, gap: float = 8) -> None:
        self.line([40], [text], gap)

    def room(self) -> None:
        if self.y > 700:
            self.line([40, -555], ["Questions? Call 555 0100 at any time.", f"Page {len(self.pages)}"], 780 - self.y)
            self.pages.append([])
            self.y = 50
            self.on_new_page()

    def with_reportlab(self, path: Path, turned: bool = False) -> None:
        canvas = Canvas(str(path), pagesize=(842, 595) if turned else (595, 842), invariant=True)
        for page in self.pages:
            if turned:
                canvas.translate(842, 0)
                canvas.rotate(90)
            canvas.setFont(self.font, self.size)
            for x, y, text in sorted(page):
                draw = canvas.drawRightString if x < 0 else canvas.drawString
                draw(abs(x), 842 - y, text)
            canvas.rotate(45)
            canvas.setFillGray(0.9)
            canvas.setFont(self.font, 60)
            canvas.drawString(400, 100, "SAMPLE")
            canvas.showPage()
        canvas.save()

    def with_fpdf(self, path: Path) -> None:
        pdf = FPDF(unit="pt")
        pdf.add_font("sans", fname=FONT)
        pdf.set_font("sans", size=self.size)
        for page in self.pages:
            pdf.add_page()
            for x, y, text in page:
                pdf.text(-x - pdf.get_string_width(text) if x < 0 else x, y, text)
        pdf.output(str(path))


def with_chromium(path: Path, above: str, header: Sequence[str], rows: Sequence[Sequence[str]], style: str, below: str = "") -> None:
    def cells(tag: str, texts: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts)

    page = (
        "<meta charset=utf-8><style>body,table{font:9pt 'DejaVu Sans'}table{width:100%;border-collapse:collapse}"
        f"tr{{break-inside:avoid}}td,th{{padding:3pt 4pt}}{style}</style>{above}"
        f"<table><thead>{cells('th', header)}</thead>{''.join(cells('td', row) for row in rows)}</table>{below}"
    )
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "statement.html")
        source.write_text(page, encoding="utf-8")
        flags = ["--headless", "--no-sandbox", "--no-pdf-header-footer", "--disable-pdf-tagging", "--disable-background-networking"]
        subprocess.run(["chromium", *flags, f"--user-data-dir={folder}", f"--print-to-pdf={path}", source.as_uri()], check=True, capture_output=True)


def as_card(rows: list[Row]) -> list[Row]:
    return [Row(row.day, row.lines, -row.cents, -row.balance) for row in rows]
