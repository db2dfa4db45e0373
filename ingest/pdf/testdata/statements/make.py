"""Writes made-up bank and card statements as PDF, and their transactions to truth.json.

Usage: python make.py [FOLDER [SEED]]. It needs reportlab, fpdf2, chromium and the DejaVu
fonts. Another seed gives other transactions in the same layouts.
"""

import json
import random
import sys
from datetime import date, timedelta
from pathlib import Path

import crowded
from sheet import Row, Sheet, as_card, de, make_rows, out_and_in, ru, us, with_chromium


def card_over_new_year(path: Path) -> list[Row]:
    """Sections, two dates without a year, a sidebar, and a second page without a header."""
    rows = as_card(make_rows(60, date(2024, 12, 15), -90_000))
    sheet = Sheet()
    sheet.line([40, 330], ["Harbor Card", "Opening/Closing Date 12/15/24 - 01/14/25"])
    sheet.line([40, -250, 330, -555], ["Previous Balance", "$900.00", "Payment Due Date", "02/10/25"], 10)
    sheet.line([40, -250, 330, -555], ["New Balance", "$" + us(rows[-1].balance), "Minimum Payment Due", "$35.00"])
    sheet.line([40, 80], ["Trans.", "Post"], 20)
    sheet.line([40, 80, 120, -400], ["date", "date", "Description", "Amount"])
    for i, text in enumerate(["Points summary", "Earned this period 412", "Worth as cash $4.12", "Expire on 03/31/26"]):
        sheet.pages[0].append((430, sheet.y - 12 + 13 * i, text))
    for heading, sign in [("Payments, Credits and Adjustments", -1), ("Standard Purchases", 1)]:
        sheet.text(heading, 4)
        for row in (row for row in rows if row.cents * sign > 0):
            sheet.room()
            amount = ("-$" if sign < 0 else "$") + us(abs(row.cents))
            sheet.line([40, 80, 120, -400], [f"{row.day:%m/%d}" if sign > 0 else "", f"{row.day + timedelta(sign > 0):%m/%d}", row.lines[0], amount], 3)
            for more in row.lines[1:]:
                sheet.line([120], [more])
    sheet.line([40, -400], ["TOTAL FEES FOR THIS PERIOD", "$0.00"], 8)
    sheet.line([40, 200, -400], ["Balance type", "Annual percentage rate", "Interest charge"], 20)
    sheet.line([40, 200, -400], ["Purchases", "24.99% (V)", "$0.00"])
    sheet.with_reportlab(path)
    return rows


def checking_in_sections(path: Path) -> list[Row]:
    """Unsigned amounts under headings, totals, and a table of daily balances."""
    rows = make_rows(30, date(2025, 3, 1), 250_000)
    sheet = Sheet()
    sheet.line([40, 350], ["Prairie Bank Checking", "March 1, 2025 through March 31, 2025"])
    sheet.line([40, -300], ["Beginning Balance", "$2,500.00"], 10)
    sheet.line([40, -300], ["Ending Balance", "$" + us(rows[-1].balance)])
    for heading, sign in [("DEPOSITS AND ADDITIONS", 1), ("ATM & DEBIT CARD WITHDRAWALS", -1)]:
        sheet.text(heading, 16)
        sheet.line([40, 90, -555], ["DATE", "DESCRIPTION", "AMOUNT"], 4)
        part = [row for row in rows if row.cents * sign > 0]
        for i, row in enumerate(part):
            sheet.line([40, 90, -555], [f"{row.day:%m/%d}", row.lines[0], ("" if i else "$") + us(abs(row.cents))], 2)
            for more in row.lines[1:]:
                sheet.line([90], [more])
        sheet.line([40, -555], ["Total " + heading.title(), "$" + us(abs(sum(row.cents for row in part)))], 2)
    sheet.text("DAILY ENDING BALANCE", 16)
    places = [40, -200, 300, -460]
    sheet.line(places, ["DATE", "AMOUNT"] * 2, 4)
    for a, b in zip(rows[:4], rows[-4:], strict=True):
        sheet.line(places, [f"{a.day:%m/%d}", us(a.balance), f"{b.day:%m/%d}", us(b.balance)])
    sheet.with_fpdf(path)
    return rows


def current_account(path: Path) -> list[Row]:
    """A date only on a day's first row, the amount on a row's last line, and balances carried over."""
    rows = make_rows(55, date(2025, 5, 3), 120_000)
    sheet = Sheet()
    places = [40, 100, 130, -400, -480, -555]
    header = ["Date", "Payment type and details", "", "£ Paid out", "£ Paid in", "£ Balance"]
    sheet.text("Your statement, 3 May to 2 June 2025")
    sheet.line(places, header, 20)
    sheet.line(places, ["02 May 25", "", "BALANCE BROUGHT FORWARD", "", "", "1,200.00"], 3)
    sheet.on_new_page = lambda: sheet.line(places, header)
    for i, row in enumerate(rows):
        sheet.room()
        opens_day = i == 0 or rows[i - 1].day != row.day
        ends_day = i + 1 == len(rows) or rows[i + 1].day != row.day
        balance = us(abs(row.balance)) + (" D" if row.balance < 0 else "")
        for n, text in enumerate(row.lines):
            start = [f"{row.day:%d %b %y}" if opens_day else "", "VIS"] if n == 0 else ["", ""]
            end = [*out_and_in(row, us), balance if ends_day else ""] if n + 1 == len(row.lines) else []
            sheet.line(places, [*start, text, *end])
    sheet.line(places, ["02 Jun 25", "", "BALANCE CARRIED FORWARD", "", "", us(rows[-1].balance)])
    sheet.with_reportlab(path)
    return rows


def typewriter(path: Path) -> list[Row]:
    """Fixed-width type with single spaces, a minus after the digits, and a page on its side."""
    rows = make_rows(25, date(2023, 8, 1), 500_000, wrap=0)
    sheet = Sheet(9, "Courier")
    sheet.text("VALLEY CREDIT UNION          STATEMENT DATE: 08/31/23")
    sheet.text(f"{'DATE':5} {'DESCRIPTION':26}{'AMOUNT':>9} {'BALANCE':>9}", 20)
    sheet.text(f"08/01 {'PREVIOUS BALANCE':26}{'':9} {'5,000.00':>9}", 0)
    for row in rows:
        amount = us(abs(row.cents)) + ("-" if row.cents < 0 else " ")
        sheet.text(f"{row.day:%m/%d} {row.lines[0]:26}{amount:>9} {us(row.balance):>9}", 0)
    sheet.with_reportlab(path, turned=True)
    return rows


def card_in_two_columns(path: Path) -> list[Row]:
    """Two tables side by side, and credits marked CR."""
    rows = as_card(make_rows(36, date(2025, 1, 20), -40_000, wrap=0))
    sheet = Sheet(7)
    sheet.line([40, 160, 280, 400], ["Statement date", "Previous balance", "New balance", "Minimum payment"])
    sheet.line([40, 160, 280, 400], ["19 February 2025", "£400.00", "£" + us(abs(rows[-1].balance)) + (" CR" if rows[-1].balance < 0 else ""), "£5.00"])
    sheet.line([40, 80, -270, 310, 350, -540], ["Date", "Transaction", "Amount"] * 2, 20)
    for pair in zip(rows[:18], rows[18:], strict=True):
        cells = [text for row in pair for text in (f"{row.day:%d %b}", row.lines[0], us(abs(row.cents)), "CR" if row.cents < 0 else "")]
        sheet.line([40, 80, -270, 274, 310, 350, -540, 544], cells, 3)
    sheet.with_fpdf(path)
    return rows


def no_header(path: Path) -> list[Row]:
    """No names of columns, and signs that only the running balance shows."""
    rows = make_rows(20, date(2022, 10, 1), 310_000)
    sheet = Sheet(9, "Times-Roman")
    sheet.text("Island Savings, October 2022")
    sheet.line([40, 100, -555], ["Oct 1", "Opening balance", "3,100.00"], 20)
    for row in rows:
        sheet.line([40, 100, -460, -555], [f"{row.day:%b} {row.day.day}", row.lines[0], us(abs(row.cents)), us(row.balance)], 3)
        for more in row.lines[1:]:
            sheet.line([108], [more])
    sheet.with_reportlab(path)
    return rows


def description_first(path: Path) -> list[Row]:
    """The date in the middle, German words and numbers."""
    rows = make_rows(20, date(2024, 6, 1), 180_000)
    sheet = Sheet()
    sheet.text("Kontoauszug 01.06.2024 bis 30.06.2024")
    sheet.line([40, 380, -555], ["Verwendungszweck", "Buchungstag", "Betrag"], 20)
    for row in rows:
        sheet.line([40, 380, -555], [row.lines[0], f"{row.day:%d.%m.%Y}", ("+" if row.cents > 0 else "") + de(row.cents) + "€"], 9)
        for more in row.lines[1:]:
            sheet.line([40], [more])
    sheet.line([40, -555], ["Alter Kontostand", "1.800,00€"], 30)
    sheet.line([40, -555], ["Neuer Kontostand", de(rows[-1].balance) + "€"], 4)
    sheet.with_fpdf(path)
    return rows


def two_lines_a_row(path: Path) -> list[Row]:
    """Russian, newest first, a second date on each row's second line, and a plus on credits only."""
    rows = make_rows(40, date(2025, 2, 1), 9_000_000, russian=True)
    sheet = Sheet(7)
    places = [40, 95, 135, 190, -460, -555]

    def header() -> None:
        sheet.line([40, 190, -460, -555], ["ДАТА ОПЕРАЦИИ (МСК)", "КАТЕГОРИЯ", "СУММА В ВАЛЮТЕ СЧЁТА", "ОСТАТОК СРЕДСТВ"], 14)
        sheet.line([40, 190, -460], ["Дата обработки и код авторизации", "Описание операции", "Сумма в валюте операции"])

    sheet.text("Выписка по счёту за период 01.02.2025 — 02.03.2025")
    sheet.line([40, -300], ["Остаток на 01.02.2025", "90 000,00"], 4)
    sheet.line([40, -300], ["Остаток на 02.03.2025", ru(rows[-1].balance)])
    sheet.line([40, 100], ["Валюта", "RUB"])
    sheet.on_new_page = header
    header()
    for i, row in enumerate(reversed(rows)):
        sheet.room()
        amount = ("+" if row.cents > 0 else "") + ru(abs(row.cents))
        sheet.line(places, [f"{row.day:%d.%m.%Y}", "14:22", f"{204817 + i}", "Прочие операции", amount, ru(row.balance)], 6)
        sheet.line(places, [f"{row.day + timedelta(1):%d.%m.%Y}", "", "", row.lines[0], "12,00 $" if i % 9 == 4 else ""])
        for more in row.lines[1:]:
            sheet.line([190], [more])
    sheet.with_fpdf(path)
    return rows


def ruled_and_centred(path: Path) -> list[Row]:
    """A ruled table over pages, with cells centred on wrapped descriptions."""
    rows = make_rows(45, date(2025, 7, 1), 4_500_000, wrap=2)
    cells = [[f"{r.day:%d/%m/%y}", "<br>".join(r.lines), f"00004{i:05}", f"{r.day:%d/%m/%y}", *out_and_in(r, us), us(r.balance)] for i, r in enumerate(rows)]
    header = ["Date", "Narration", "Chq./Ref.No.", "Value Dt", "Withdrawal Amt.", "Deposit Amt.", "Closing Balance"]
    style = "td,th{border:1px solid;font-size:7pt}td:nth-child(n+5){text-align:right}"
    with_chromium(path, "<h2>Monsoon Bank</h2><p>From : 01/07/2025 To : 31/07/2025<p>Currency : INR", header, cells, style)
    return rows


def direction_column(path: Path) -> list[Row]:
    """Amounts set to the left, with a column that says which way they go."""
    rows = make_rows(20, date(2021, 11, 5), 0)
    cells = [[str(i + 1), f"{r.day:%d-%b-%Y}", " ".join(r.lines), us(abs(r.cents)), "DR" if r.cents < 0 else "CR"] for i, r in enumerate(rows)]
    with_chromium(path, "<h2>Account activity</h2>", ["No.", "Txn Date", "Remarks", "Amount (GEL)", "Dr / Cr"], cells, "td{vertical-align:top}")
    return rows


def dates_as_headings(path: Path) -> list[Row]:
    """Each day's rows stand under its date."""
    rows = make_rows(22, date(2025, 9, 1), 70_000, wrap=0)
    cells = []
    for i, row in enumerate(rows):
        if i == 0 or rows[i - 1].day != row.day:
            cells.append([f"<b>{row.day.day} {row.day:%B %Y}</b>", "", "", ""])
        cells.append(["", row.lines[0], ("−" if row.cents < 0 else "") + "€" + us(abs(row.cents)), us(row.balance)])
    style = "th{text-align:left}td:nth-child(n+3),th:nth-child(n+3){text-align:right}"
    with_chromium(path, "<h2>Pocket account</h2>", ["Date", "Description", "Amount", "Balance"], cells, style)
    return rows


def date_under_description(path: Path) -> list[Row]:
    """No column of dates: each stands in small type under its description."""
    rows = make_rows(18, date(2024, 2, 10), 260_000, wrap=0)
    cells = [
        [f"{r.lines[0]}<br><small>{r.day.day} {r.day:%B %Y} &nbsp; Transaction: CARD-{7100 + i}</small>", *reversed(out_and_in(r, us)), us(r.balance)]
        for i, r in enumerate(reversed(rows))
    ]
    style = "th{text-align:left}td{padding:7pt 4pt}td:nth-child(n+2),th:nth-child(n+2){text-align:right}"
    with_chromium(path, "<h2>EUR statement</h2>", ["Description", "Incoming", "Outgoing", "Balance"], cells, style)
    return rows


def two_amounts(path: Path) -> list[Row]:
    """Russian, with names over several lines, times under dates, and an amount in two currencies."""
    rows = make_rows(30, date(2024, 4, 1), 0, russian=True)
    cells = []
    for i, row in enumerate(rows):
        amount = ("+" if row.cents > 0 else "") + us(row.cents).replace(",", "&nbsp;") + "&nbsp;₽"
        original = "-41.00&nbsp;₾" if i % 8 == 2 else amount
        cells.append([f"{row.day:%d.%m.%Y}<br>09:15", f"{row.day + timedelta(2):%d.%m.%Y}<br>03:40", original, amount, " ".join(row.lines), "4410"])
    header = ["Дата и время<br>операции", "Дата<br>списания", "Сумма в валюте<br>операции", "Сумма операции<br>в валюте карты", "Описание<br>операции", "Номер<br>карты"]
    with_chromium(path, "<h2>Справка о движении средств</h2>", header, cells, "th{text-align:left;font-size:8pt}td{vertical-align:top}")
    return rows


def business_account(path: Path) -> list[Row]:
    """Russian, ruled, with long account numbers, zeros in empty cells, and turnover."""
    rows = make_rows(24, date(2023, 12, 1), 50_000_000, russian=True, wrap=2)
    cells = [
        [f"{r.day:%d.%m.%y}", str(410 + i), "ИНН 7700000000<br>40702810000000001234", *out_and_in(r, ru, "0,00"), " ".join(r.lines)]
        for i, r in enumerate(rows)
    ]
    cells.append(["", "", "Итого обороты", ru(-sum(min(r.cents, 0) for r in rows)), ru(sum(max(r.cents, 0) for r in rows)), ""])
    header = ["Дата", "№ док.", "Контрагент", "Дебет", "Кредит", "Назначение платежа"]
    style = "td,th{border:1px solid;font-size:7pt;padding:2pt 3pt}td:nth-child(4),td:nth-child(5){text-align:right}"
    above = "<h3>Выписка с 01.12.2023 по 31.12.2023</h3><p>Входящий остаток: 500 000,00"
    with_chromium(path, above, header, cells, style, f"<p>Исходящий остаток: {ru(rows[-1].balance)}")
    return rows


def unknown_language(path: Path) -> list[Row]:
    """Finnish names, which the reader does not know."""
    rows = make_rows(16, date(2025, 10, 1), 99_000)
    cells = [[f"{r.day.day}.{r.day.month}.{r.day.year}", "<br>".join(r.lines), ru(r.cents), ru(r.balance)] for r in rows]
    style = "th{text-align:left}td{vertical-align:top}td:nth-child(n+3),th:nth-child(n+3){text-align:right}"
    with_chromium(path, "<h2>Tiliote</h2>", ["Kirjauspäivä", "Saaja", "Määrä", "Jäljellä"], cells, style)
    return rows


LAYOUTS = [
    card_over_new_year,
    checking_in_sections,
    current_account,
    typewriter,
    card_in_two_columns,
    no_header,
    description_first,
    two_lines_a_row,
    ruled_and_centred,
    direction_column,
    dates_as_headings,
    date_under_description,
    two_amounts,
    business_account,
    unknown_language,
    *crowded.LAYOUTS,
]


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    random.seed(int(sys.argv[2]) if len(sys.argv) > 2 else 1)
    files = []
    for layout in LAYOUTS:
        name = layout.__name__.replace("_", "-") + ".pdf"
        rows = [{"date": str(row.day), "amount": row.cents / 100, "text": row.lines} for row in layout(folder.resolve() / name)]
        files.append(f'"{name}": [\n' + ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows) + "]")
    (folder / "truth.json").write_text("{" + ",\n".join(files) + "}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
