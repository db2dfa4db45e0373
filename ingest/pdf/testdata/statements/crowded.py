"""Statements whose transactions stand among summaries, panels and other tables."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from pathlib import Path

from sheet import Row, Sheet, as_card, de, make_rows, out_and_in, ru, us, with_chromium


def gained(rows: Sequence[Row]) -> int:
    return sum(max(row.cents, 0) for row in rows)


def lost(rows: Sequence[Row]) -> int:
    return -sum(min(row.cents, 0) for row in rows)


def dollars(cents: int) -> str:
    return ("-$" if cents < 0 else "$") + us(abs(cents))


def ends_day(rows: Sequence[Row], i: int) -> bool:
    return i + 1 == len(rows) or rows[i + 1].day != rows[i].day


def opens_day(rows: Sequence[Row], i: int) -> bool:
    return i == 0 or rows[i - 1].day != rows[i].day


def in_columns(sheet: Sheet, places: Sequence[float], header: Sequence[str], items: Sequence[Sequence[str]]) -> None:
    """Lays a narrow table out three times across the page, filled downwards."""
    across = [x + shift if x > 0 else x - shift for shift in (0, 178, 356) for x in places]
    height = -(-len(items) // 3)
    sheet.line(across, [*header] * min(3, len(items)), 4)
    for i in range(height):
        sheet.line(across, [text for item in items[i::height] for text in item], 2)


def daily_balances(sheet: Sheet, rows: Sequence[Row], heading: str, name: str, spell: str) -> None:
    sheet.room()
    sheet.text(heading, 16)
    days = [[f"{row.day:{spell}}", us(row.balance)] for i, row in enumerate(rows) if ends_day(rows, i)]
    in_columns(sheet, [40, -180], ["Date", name], days)


def as_cheques(rows: Sequence[Row]) -> list[Row]:
    """Turns some of the withdrawals into cheques, whose only text is their number."""
    cheques = [row for row in rows if row.cents < 0][::4]
    for i, row in enumerate(cheques):
        row.lines = [str(1041 + i + i // 3)]
    return cheques


def panel(sheet: Sheet, places: Sequence[float], top: float, lines: Sequence[Sequence[str]]) -> None:
    for i, texts in enumerate(lines):
        sheet.pages[-1] += [(x, top + 13.7 * i, text) for x, text in zip(places, texts, strict=False) if text]


def cheques_listed_twice(path: Path) -> list[Row]:
    """Dates inside descriptions, a balance on a day's last row, and a summary that repeats the cheques."""
    rows = make_rows(34, date(2024, 12, 10), 640_000, wrap=0)
    cheques = as_cheques(rows)
    sheet = Sheet()
    sheet.line([40, -555], ["January 9, 2025", "Page 1 of 2"])
    sheet.line([40, 360], ["Statement period activity summary", "Account number: 5500123498"], 10)
    sheet.line([50, -300], ["Beginning balance on 12/10", "$6,400.00"], 3)
    sheet.line([50, -300], ["Deposits/Additions", us(gained(rows))], 3)
    sheet.line([50, -300], ["Withdrawals/Subtractions", "- " + us(lost(rows))], 3)
    sheet.line([50, -300], ["Ending balance on 1/9", dollars(rows[-1].balance)], 3)
    places = [40, -105, 115, -420, -490, -555]

    def header() -> None:
        sheet.text("Transaction history", 14)
        sheet.line(places, ["", "Check", "", "Deposits/", "Withdrawals/", "Ending daily"], 6)
        sheet.line(places, ["Date", "Number", "Description", "Additions", "Subtractions", "balance"])

    sheet.on_new_page = header
    header()
    for i, row in enumerate(rows):
        sheet.room()
        earlier = row.day - timedelta(2)
        what = [row.lines[0], "Check"] if row in cheques else ["", f"Purchase authorized on {earlier:%m/%d} {row.lines[0]}"]
        sheet.line(places, [f"{row.day.month}/{row.day.day}", *what, *reversed(out_and_in(row, us)), us(row.balance) if ends_day(rows, i) else ""], 2)
        if row not in cheques:
            sheet.line([115], [f"S3840{i:02}551209 Card 4410"])
    sheet.line([40, -555], ["Ending balance on 1/9", us(rows[-1].balance)], 2)
    sheet.line([40, -420, -490], ["Totals", dollars(gained(rows)), dollars(lost(rows))], 2)
    sheet.room()
    sheet.text("Summary of checks written (checks listed are also displayed in the preceding Transaction history)", 14)
    in_columns(sheet, [40, 95, -190], ["Number", "Date", "Amount"], [[r.lines[0], f"{r.day.month}/{r.day.day}", us(-r.cents)] for r in cheques])
    sheet.line([40, 230, 400], ["Fee period 12/10/2024 - 01/09/2025", "Standard monthly service fee $10.00", "You paid $0.00"], 16)
    sheet.with_reportlab(path)
    return rows


def cheques_in_columns(path: Path) -> list[Row]:
    """Sections with different columns, dates with hyphens, cheques three abreast, and daily balances."""
    rows = make_rows(32, date(2022, 5, 4), 712_600, wrap=0)
    cheques = as_cheques(rows)
    others = [row for row in rows if row.cents < 0 and row not in cheques]
    sheet = Sheet()
    sheet.line([40, 380, -555], ["Riverbend Bank", "Statement Date:", "June 3, 2022"])
    sheet.text("Account Summary Account # 000004412", 12)
    summary = [
        ("Beginning Balance on May 3, 2022", "$7,126.00"),
        ("Deposits & Other Credits", "+" + us(gained(rows))),
        ("ATM Withdrawals & Debits", "-" + us(lost(others))),
        ("Checks Paid", "-" + us(lost(cheques))),
        ("Ending Balance on June 3, 2022", dollars(rows[-1].balance)),
    ]
    for pair in summary:
        sheet.line([60, -480], pair, 2)
    sheet.text("Deposits & Other Credits Account # 000004412", 16)
    sheet.line([40, 250, 380, -555], ["Description", "", "Date Credited", "Amount"], 4)
    for i, row in enumerate(row for row in rows if row.cents > 0):
        sheet.line([40, 250, 380, -555], [row.lines[0], f"Ref Nbr: 1300123{i}", f"{row.day:%m-%d}", dollars(row.cents)], 2)
    sheet.line([40, -555], ["Total Deposits & Other Credits", dollars(gained(rows))], 6)
    sheet.text("ATM Withdrawals & Debits Account # 000004412", 16)
    sheet.line([40, 320, 380, -555], ["Description", "Tran Date", "Date Paid", "Amount"], 4)
    for row in others:
        sheet.line([40, 320, 380, -555], [row.lines[0], f"{row.day:%m-%d}", f"{row.day + timedelta(1):%m-%d}", dollars(-row.cents)], 2)
    sheet.line([40, -555], ["Total ATM Withdrawals & Debits", dollars(lost(others))], 6)
    sheet.text("Checks Paid Account # 000004412", 16)
    listed = [[f"{r.day:%m-%d}", r.lines[0] + "*" * (i % 3 == 0), us(-r.cents)] for i, r in enumerate(cheques)]
    in_columns(sheet, [40, 90, -190], ["Date Paid", "Check No.", "Amount"], listed)
    sheet.line([40, 380, -555], ["* Indicates a gap in the sequence", "Total Checks Paid", dollars(lost(cheques))], 6)
    daily_balances(sheet, rows, "Daily Balance Summary", "Amount", "%m-%d")
    sheet.with_fpdf(path)
    return rows


def amount_before_description(path: Path) -> list[Row]:
    """A summary in columns, cheques led by their numbers, and sentences beside each section."""
    rows = make_rows(28, date(2023, 9, 12), 315_040)
    cheques = as_cheques(rows)
    sheet = Sheet()
    sheet.line([40, 330], ["Everyday Spend Statement", "For the period 09/12/2023 to 10/11/2023"])
    sheet.text("Balance Summary", 14)
    places = [-110, -200, -290, -380]
    sheet.line(places, ["Beginning", "Deposits and", "Checks and other", "Ending"], 3)
    sheet.line(places, ["balance", "other additions", "deductions", "balance"])
    sheet.line(places, ["3,150.40", us(gained(rows)), us(lost(rows)), us(rows[-1].balance)], 3)

    def section(heading: str, part: Sequence[Row]) -> None:
        sheet.text(heading, 16)
        panel(sheet, [410], sheet.y - 9.6, [[f"There were {len(part)} such items"], [f"totaling {dollars(gained(part) + lost(part))}."]])
        sheet.line([40, -150, 165], ["Date", "Amount", "Description"], 2)
        for row in part:
            sheet.room()
            sheet.line([40, -150, 165], [f"{row.day:%m/%d}", us(abs(row.cents)).removeprefix("0"), row.lines[0]], 2)
            for more in row.lines[1:]:
                sheet.line([165], [more])

    section("Deposits and Other Additions", [row for row in rows if row.cents > 0])
    sheet.text("Checks and Substitute Checks", 16)
    places = [40, -140, 160, 210, 310, -410, 430, 480]
    sheet.line(places, ["Check", "", "Date", "Reference"] * 2, 2)
    sheet.line(places, ["number", "Amount", "paid", "number"] * 2)
    for i in range(0, len(cheques), 2):
        sheet.line(places, [text for r in cheques[i : i + 2] for text in (r.lines[0], us(-r.cents), f"{r.day:%m/%d}", f"08412{r.lines[0]}")], 2)
    section("Banking/Debit Card Withdrawals and Purchases", [row for row in rows if row.cents < 0 and row not in cheques])
    daily_balances(sheet, rows, "Daily Balance Detail", "Balance", "%m/%d")
    sheet.with_reportlab(path)
    return rows


def card_summary(sheet: Sheet, rows: Sequence[Row], before: int, period: Sequence[str]) -> None:
    top = sheet.y + 20
    sheet.text("ACCOUNT SUMMARY", 12)
    lines = [
        ("Previous Balance", dollars(before)),
        ("Payment, Credits", dollars(-lost(rows))),
        ("Purchases", "+" + dollars(gained(rows))),
        ("Cash Advances", "$0.00"),
        ("New Balance", dollars(rows[-1].balance)),
        period,
        ("Credit Limit", "$12,000"),
    ]
    for pair in lines:
        sheet.line([40, -270], pair, 1)
    warning = [["Minimum Payment Due", "", "$40.00"], ["If you pay only", "You will pay off in", "An estimated total of"], ["The minimum", "9 years", "$4,120"]]
    panel(sheet, [310, 390, -555], top, warning)


def card_with_exchange_lines(path: Path) -> list[Row]:
    """Lines on foreign currency that start with a date, amounts with no zero, and the year's totals."""
    rows = as_card(make_rows(40, date(2023, 12, 8), -120_000, wrap=0))
    rows += [Row(date(2024, 1, 7), ["FOREIGN TRANSACTION FEE"], 41, rows[-1].balance + 41)]
    sheet = Sheet()
    card_summary(sheet, rows, 120_000, ("Opening/Closing Date", "12/08/23 - 01/07/24"))

    def header() -> None:
        sheet.text("ACCOUNT ACTIVITY", 16)
        sheet.line([50], ["Date of"], 3)
        sheet.line([40, 200, -520], ["Transaction", "Merchant Name or Transaction Description", "$ Amount"])

    sheet.on_new_page = header
    header()
    parts = [("PAYMENTS AND OTHER CREDITS", [r for r in rows if r.cents < 0]), ("PURCHASE", [r for r in rows[:-1] if r.cents > 0]), ("FEES CHARGED", rows[-1:])]
    for heading, part in parts:
        sheet.text(heading, 6)
        for i, row in enumerate(part):
            sheet.room()
            sheet.line([42, 120, -520], [f"{row.day:%m/%d}", row.lines[0], us(row.cents).removeprefix("0")], 2)
            if heading == "PURCHASE" and i % 4 == 1:
                sheet.line([126, 156], [f"{row.day + timedelta(1):%m/%d}", "LARI"])
                sheet.line([140], [f"{us(row.cents * 27 // 10)} X 0.370370370 (EXCHG RATE)"])
    sheet.line([140, -520], ["TOTAL FEES FOR THIS PERIOD", "$.41"], 2)
    sheet.line([230], ["2024 Totals Year-to-Date"], 14)
    sheet.line([180, -400], ["Total fees charged in 2024", "$0.41"], 2)
    sheet.line([180, -400], ["Total interest charged in 2024", "$0.00"], 2)
    sheet.with_reportlab(path)
    return rows


def card_with_two_holders(path: Path) -> list[Row]:
    """A table for each holder, a minus apart from its amount, foreign amounts below, and interest with no date."""
    rows = as_card(make_rows(30, date(2024, 12, 15), -80_000, wrap=0))
    interest = Row(date(2025, 1, 14), ["Interest Charge on Purchases"], 1_873, rows[-1].balance + 1_873)
    sheet = Sheet()
    sheet.line([-555], ["Dec 15, 2024 - Jan 14, 2025  |  31 days in Billing Cycle"])
    card_summary(sheet, [*rows, interest], 80_000, ("Payment Due Date", "Feb 08, 2025"))
    places = [40, 100, 160, -555]
    for holder, part in [("ANA K #4410", rows[::2]), ("BEN K #7702", rows[1::2])]:
        for heading, sign in [("Payments, Credits and Adjustments", -1), ("Transactions", 1)]:
            sheet.room()
            sheet.text(f"{holder}: {heading}", 10)
            sheet.line(places, ["Trans Date", "Post Date", "Description", "Amount"], 4)
            for i, row in enumerate(row for row in part if row.cents * sign > 0):
                sheet.room()
                posted = row.day + timedelta(1)
                amount = ("- $" if sign < 0 else "$") + us(abs(row.cents))
                sheet.line(places, [f"{row.day:%b} {row.day.day}", f"{posted:%b} {posted.day}", row.lines[0], amount], 4)
                for more in ["$" + us(row.cents * 9 // 10), "EUR", "0.900000000 Exchange Rate"] if sign > 0 and i % 5 == 2 else []:
                    sheet.line([160], [more])
        sheet.line([40, -555], [f"{holder}: Total Transactions", dollars(gained(part))], 4)
    sheet.line([40, -555], ["Total Transactions for This Period", dollars(gained(rows))], 8)
    sheet.line([260], ["Interest Charged"], 10)
    sheet.line([40, -555], [interest.lines[0], "$18.73"], 4)
    sheet.line([40, -555], ["Interest Charge on Cash Advances", "$0.00"], 4)
    sheet.line([40, -555], ["Total Interest for This Period", "$18.73"], 4)
    sheet.with_fpdf(path)
    return [*rows, interest]


def card_with_foreign_column(path: Path) -> list[Row]:
    """Marks after dates and amounts, a column of foreign spending, and headers that name only the amounts."""
    rows = as_card(make_rows(26, date(2025, 3, 20), -210_000, wrap=0))
    sheet = Sheet()
    sheet.line([40, 250, 400], ["ANA K", "Closing Date 04/18/25", "Account Ending 7-41008"])
    card_summary(sheet, rows, 210_000, ("Days in Billing Period:", "30"))
    sheet.text("Payments and Credits", 16)
    sheet.line([40, -555], ["Summary", "Total"], 3)
    sheet.line([40, -555], ["Total Payments and Credits", dollars(-lost(rows))], 3)
    sheet.line([40, 80, -555], ["Detail", "*Indicates posting date", "Amount"], 8)
    for row in (row for row in rows if row.cents < 0):
        sheet.line([40, 95, -555], [f"{row.day:%m/%d/%y}*", row.lines[0], dollars(row.cents)], 4)
    sheet.text("New Charges", 16)
    sheet.line([40, -555], ["Total New Charges", dollars(gained(rows))], 3)
    sheet.line([40, 80], ["Detail", "♦ - denotes Pay Over Time activity"], 8)
    sheet.line([-470], ["Foreign"], 4)
    sheet.line([-470, -548], ["Spend", "Amount"])
    for i, row in enumerate(row for row in rows if row.cents > 0):
        sheet.room()
        abroad = i % 3 == 1
        cells = [f"{row.day:%m/%d/%y}", row.lines[0], "BERLIN" if abroad else "PORTLAND", "" if abroad else "OR", de(row.cents * 9 // 10) if abroad else ""]
        sheet.line([40, 95, 270, 380, -470, -548, 550], [*cells, dollars(row.cents), "♦"], 4)
        sheet.line([95, -470], ["RESTAURANT" if i % 2 else "503-555-0142", "European Union Euro" if abroad else ""])
    sheet.with_fpdf(path)
    return rows


def card_with_joined_dates(path: Path) -> list[Row]:
    """Dates such as 14DEC, credits in brackets, and balances as rows of the table."""
    rows = as_card(make_rows(24, date(2021, 12, 16), -56_000, wrap=0))
    sheet = Sheet()
    sheet.line([340, -555], ["Statement Date", "January 15, 2022"])
    sheet.line([340, -555], ["Credit Limit", "$18,000.00"])
    sheet.line([340, -555], ["Payment Due Date", "February 09, 2022"])
    places = [40, 100, 330, 430, -555]
    sheet.line(places, ["DATE", "DESCRIPTION", "", "", "AMOUNT (SGD)"], 20)
    sheet.line([100], ["LION REWARDS CARD 5400 1200 0000 4410 - ANA K"], 4)
    sheet.line(places, ["", "BALANCE PREVIOUS STATEMENT", "", "", "560.00"], 2)
    for i, row in enumerate(rows):
        amount = us(row.cents) if row.cents > 0 else f"({us(-row.cents)})"
        sheet.line(places, [f"{row.day:%d%b}".upper(), row.lines[0], "SINGAPORE", "SG", amount], 2)
        if i % 5 == 1:
            sheet.line([100], [f"FOREIGN AMOUNT U.S. DOLLAR {us(abs(row.cents) * 3 // 4)}"])
    for label in ["SUB-TOTAL:", "GRAND TOTAL"]:
        sheet.line([330, -555], [label, us(rows[-1].balance) if rows[-1].balance > 0 else f"({us(-rows[-1].balance)})"], 6)
    sheet.with_reportlab(path)
    return rows


def card_with_cash_back(path: Path) -> list[Row]:
    """A percentage and a small amount before each purchase's own, and payments in a table apart."""
    rows = as_card(make_rows(20, date(2025, 6, 1), -45_000, wrap=0))
    payments = "".join(f"<tr><td>{r.day:%m/%d/%Y}<td colspan=3>{r.lines[0]}<td>{dollars(r.cents)}" for r in rows if r.cents < 0)
    above = (
        "<h2>Statement</h2><p>Jun 1 — Jun 30, 2025<p>Previous Monthly Balance $450.00<br>as of May 31, 2025"
        f"<p>Total Balance {dollars(rows[-1].balance)}<br>as of Jun 30, 2025<h3>Payments</h3>"
        f"<table><tr><th>Date<th colspan=3>Description<th>Amount{payments}"
        f"<tr><td colspan=4>Total payments for this period<td>{dollars(-lost(rows))}</table><h3>Transactions</h3>"
    )
    cells = [[f"{r.day:%m/%d/%Y}", r.lines[0], "2%", dollars(r.cents // 50), dollars(r.cents)] for r in rows if r.cents > 0]
    cells.append(["", "Total cash back this month", "", dollars(sum(r.cents // 50 for r in rows if r.cents > 0)), ""])
    cells.append(["", "Total charges, credits and returns", "", "", dollars(gained(rows))])
    with_chromium(path, above, ["Date", "Description", "Cash Back", "", "Amount"], cells, "th{text-align:left}td:last-child,th:last-child{text-align:right}")
    return rows


def date_after_amounts(path: Path) -> list[Row]:
    """Dates such as OCT03 between the amounts and the balance, which is marked when overdrawn."""
    rows = make_rows(26, date(2024, 10, 1), 30_000, wrap=0)
    sheet = Sheet()
    sheet.line([40, 200, 400], ["Branch No.", "Account No.", "Statement From - To"])
    sheet.line([40, 200, 400], ["1020", "0412-6604410", "SEP 30/24 - OCT 31/24"])
    places = [40, -300, -390, 405, -540]
    sheet.line([90, 240, 340, 410, 490], ["Description", "Withdrawals", "Deposits", "Date", "Balance"], 20)
    sheet.line(places, ["STARTING BALANCE", "", "", "SEP30", "300.00"], 3)
    for i, row in enumerate(rows):
        balance = us(abs(row.balance)) + "OD" * (row.balance < 0) if ends_day(rows, i) else ""
        sheet.line(places, [row.lines[0], *out_and_in(row, us), f"{row.day:%b%d}".upper(), balance], 2)
    sheet.line(places, ["", us(lost(rows)), us(gained(rows))], 12)
    sheet.with_reportlab(path)
    return rows


def panel_at_a_glance(path: Path) -> list[Row]:
    """A panel of balances beside the table, and a date only on a day's first row."""
    rows = make_rows(50, date(2024, 12, 19), 184_512)
    sheet = Sheet(7.5)
    sheet.line([40, 440], ["Your Bank Account statement", "19 Dec 2024 - 17 Jan 2025"])
    sheet.line([440], ["Sort Code 00-11-22"], 3)
    sheet.text("Your transactions", 24)
    glance = [["At a glance"], ["Start balance", "£1,845.12"], ["Money in", "£" + us(gained(rows))], ["Money out", "£" + us(lost(rows))]]
    glance += [["End balance", "£" + us(rows[-1].balance)], [""], ["Your arranged limits"], ["Overdraft", "£500"], ["From 1 Feb 2025 the"], ["rate is 35.00% a year."]]
    panel(sheet, [440, -560], sheet.y - 4, glance)
    places = [40, 85, -305, -360, -420]
    sheet.on_new_page = lambda: sheet.line(places, ["Date", "Description", "Money out", "Money in", "Balance"], 4)
    sheet.on_new_page()
    sheet.line(places, ["19 Dec", "Start balance", "", "", "1,845.12"], 4)
    for i, row in enumerate(rows):
        sheet.room()
        day = f"{row.day.day} {row.day:%b}" if opens_day(rows, i) else ""
        sheet.line(places, [day, "Card Payment to " * (row.cents < 0) + row.lines[0], *out_and_in(row, us), us(row.balance) if ends_day(rows, i) else ""], 4)
        sheet.line([85], [" ".join([*row.lines[1:], f"On {row.day - timedelta(1):%d %b}"])])
    sheet.line(places, ["17 Jan", "End balance", "", "", us(rows[-1].balance)], 4)
    sheet.with_reportlab(path)
    return rows


def balances_marked_cr(path: Path) -> list[Row]:
    """A year only on the first and last rows, amounts on a row's last line, and a sum written out as a formula."""
    rows = make_rows(24, date(2024, 7, 1), 95_000, wrap=0)

    def marked(cents: int) -> str:
        return f"${us(abs(cents))} {'DR' if cents < 0 else 'CR'}"

    sheet = Sheet()
    sheet.line([360, -555], ["Statement Period", "1 Jul 2024 - 31 Jul 2024"])
    sheet.line([360, -555], ["Closing Balance", marked(rows[-1].balance)], 3)
    places = [40, 72, -390, -465, -555]
    sheet.line(places, ["Date", "Transaction", "Debit", "Credit", "Balance"], 20)
    sheet.line(places, ["01 Jul", "2024 OPENING BALANCE", "", "", "$950.00 CR"], 4)
    for row in rows:
        money = [us(-row.cents), ""] if row.cents < 0 else ["", dollars(row.cents)]
        sheet.line(places, [f"{row.day:%d %b}", row.lines[0]], 4)
        sheet.line([72], ["Card xx4410"])
        sheet.line(places, ["", f"Value Date: {row.day - timedelta(2):%d/%m/%Y}", *money, marked(row.balance)])
        sheet.room()
    sheet.line(places, ["31 Jul", "2024 CLOSING BALANCE", "", "", marked(rows[-1].balance)], 4)
    places = [-170, 190, -280, 300, -390, 410, -520]
    sheet.line(places, ["Opening balance", "-", "Total debits", "+", "Total credits", "=", "Closing balance"], 14)
    sheet.line(places, ["$950.00 CR", "", dollars(lost(rows)), "", dollars(gained(rows)), "", marked(rows[-1].balance)], 3)
    sheet.with_fpdf(path)
    return rows


def two_accounts(path: Path) -> list[Row]:
    """Two accounts in one statement, each with its own balances, and a minus after the digits."""
    sheet = Sheet()
    sheet.line([40, 380], ["Foothill Credit Union", "Statement Period 02/01/24 - 03/01/24"])
    accounts = [("Checking - 7004410", 140_000, make_rows(18, date(2024, 2, 1), 140_000)), ("Savings - 3009921", 900_000, make_rows(5, date(2024, 2, 1), 900_000))]
    places = [40, -250, -350, -450, -555]
    sheet.line(places, ["Summary of your accounts", "Previous Balance", "Deposits/Credits", "Withdrawals/Debits", "Ending Balance"], 14)
    for name, opening, rows in accounts:
        sheet.line(places, [name, dollars(opening), dollars(gained(rows)), dollars(lost(rows)), dollars(rows[-1].balance)], 3)
    for name, opening, rows in accounts:
        sheet.text(name, 18)
        sheet.line([40, 80, -460, -555], ["Date", "Transaction Detail", "Amount($)", "Balance($)"], 4)
        sheet.line([40, 80, -555], ["02-01", "Beginning Balance", us(opening)], 2)
        for row in rows:
            sheet.line([40, 80, -460, 462, -555], [f"{row.day:%m-%d}", row.lines[0], us(abs(row.cents)), "-" * (row.cents < 0), us(row.balance)], 2)
            for more in row.lines[1:]:
                sheet.line([88], [more])
        sheet.line([40, 80, -555], ["03-01", "Ending Balance", us(rows[-1].balance)], 2)
    sheet.with_reportlab(path)
    return [row for _, _, rows in accounts for row in rows]


def app_with_small_print(path: Path) -> list[Row]:
    """Rates and foreign amounts in small type under a row, and a table of reverted payments that do not count."""
    rows = make_rows(18, date(2025, 4, 1), 150_000, wrap=0)
    cells = []
    for i, r in enumerate(rows):
        out, into = out_and_in(r, lambda cents: "€" + us(cents))
        about = f"{r.lines[0]}<br><small>Card: 416500******4410</small>"
        if out and i % 3 == 0:
            out += f"<br><small>{us(-r.cents * 3)} GEL</small>"
            about += "<br><small>Rate €1.00 = 3.00 GEL</small>"
        cells.append([f"{r.day:%b} {r.day.day}, {r.day.year}", about, out, into, "€" + us(r.balance)])
    totals = "".join(f"<td>€{us(cents)}" for cents in (150_000, lost(rows), gained(rows), rows[-1].balance))
    above = (
        "<h2>EUR Statement</h2><p>Generated on May 6, 2025<h3>Balance summary</h3><table><tr><th>Product<th>Opening balance<th>Money out<th>Money in<th>Closing balance"
        f"<tr><td>Current Account{totals}<tr><td>Total{totals}</table><h3>Account transactions from April 1, 2025 to April 30, 2025</h3>"
    )
    below = (
        "<h3>Reverted from April 1, 2025 to April 30, 2025</h3><table><tr><th>Start date<th>Description<th>Money out<th>Money in"
        "<tr><td>Apr 9, 2025<td>RIVER TAXI 4471<td>€1.00<td><tr><td>Apr 21, 2025<td>SEAFRONT HOTEL<td>€50.00<td></table>"
    )
    with_chromium(path, above, ["Date", "Description", "Money out", "Money in", "Balance"], cells, "th{text-align:left}td{vertical-align:top}", below)
    return rows


def totals_under_their_names(path: Path) -> list[Row]:
    """Russian, with no running balance, a summary in columns, and foreign amounts whose sign the font lacks."""
    rows = make_rows(36, date(2024, 12, 12), 4_000_000, russian=True)
    sheet = Sheet(7)
    sheet.text("Выписка по счёту дебетовой карты")
    sheet.text("ИТОГО ПО ОПЕРАЦИЯМ С 12.12.2024 ПО 10.01.2025", 4)
    places = [40, 180, 320, -555]
    sheet.line(places, ["ОСТАТОК НА 12.12.2024", "ВСЕГО ПОПОЛНЕНИЙ", "ВСЕГО СПИСАНИЙ", "ОСТАТОК НА 10.01.2025"], 8)
    sheet.line(places, ["40 000,00", ru(gained(rows)), ru(lost(rows)), ru(rows[-1].balance)], 3)

    def header() -> None:
        sheet.line([40, 190, -555], ["ДАТА ОПЕРАЦИИ (МСК)", "КАТЕГОРИЯ", "СУММА В ВАЛЮТЕ СЧЁТА"], 14)
        sheet.line([40, 190, -555], ["Дата обработки¹", "Описание операции", "Сумма в валюте"])
        sheet.line([40, -555], ["и код авторизации", "операции²"])

    sheet.on_new_page = header
    header()
    for i, row in enumerate(reversed(rows)):
        if sheet.y > 700:
            sheet.line([230], ["Продолжение на следующей странице"], 10)
        sheet.room()
        sheet.line([40, 95, 190, -555], [f"{row.day:%d.%m.%Y}", "18:05", "Супермаркеты", "+" * (row.cents > 0) + ru(abs(row.cents))], 7)
        sheet.line([40, 95, 190, -555], [f"{row.day + timedelta(2):%d.%m.%Y}", f"{731204 + i}", row.lines[0], "31,50 ₾" * (i % 6 == 1)])
        for more in row.lines[1:]:
            sheet.line([190], [more])
    sheet.line([40, 190], ["Дата формирования", "14.01.2025"], 20)
    sheet.with_fpdf(path)
    return rows


def amounts_in_descriptions(path: Path) -> list[Row]:
    """Russian, with long descriptions that repeat a date and an amount."""
    rows = make_rows(16, date(2023, 3, 1), 7_500_000, russian=True, wrap=0)
    cells = []
    for i, r in enumerate(rows):
        about = f"{r.lines[0]}, операция по карте: 220015++++++4410, на сумму: {abs(r.cents) / 100:.2f} RUR, дата совершения операции: {r.day:%d.%m.%y}, MCC5411"
        cells.append([f"{r.day:%d.%m.%Y}", f"CRD_{4471 + i}XK", about, ru(r.cents) + "&nbsp;RUR"])
    summary = [("Входящий остаток", 7_500_000), ("Поступления", gained(rows)), ("Расходы", lost(rows)), ("Исходящий остаток", rows[-1].balance), ("Платежный лимит", 0)]
    left = ["Номер счета 40817810000000004410", "Дата открытия счета 14.06.2019", "Валюта счета RUR", "Тип счета Текущий счёт", "Дата формирования 03.04.2023"]
    lines = "".join(f"<tr><td>{fact}<td>{name}<td>{ru(cents)} RUR" for fact, (name, cents) in zip(left, summary, strict=True))
    above = f"<h2>Выписка по счету</h2><p>За период с 01.03.2023 по 31.03.2023<table>{lines}</table><h3>Операции по счету</h3>"
    style = "th{text-align:left}td{vertical-align:top}td:last-child,th:last-child{text-align:right}"
    with_chromium(path, above, ["Дата проводки", "Код операции", "Описание", "Сумма<br>в валюте счета"], cells, style)
    return rows


def sign_apart(path: Path) -> list[Row]:
    """Russian, with the amount second, its sign apart, and a foreign amount in brackets below it."""
    rows = make_rows(24, date(2024, 8, 5), 12_000_000, russian=True, wrap=0)

    def signed(cents: int) -> str:
        return f"{'-' if cents < 0 else '+'} {ru(abs(cents))} ₸"

    sheet = Sheet()
    sheet.text("ВЫПИСКА по карте за период с 05.08.24 по 04.09.24")
    summary = [("Доступно на 05.08.24", 12_000_000), ("Пополнения", gained(rows)), ("Покупки", -lost(rows)), ("Доступно на 04.09.24", rows[-1].balance)]
    for (name, cents), beside in zip(summary, [("Лимит на снятие наличных", ""), ("Остаток лимита", "300 000,00 ₸"), ("", ""), ("", "")], strict=True):
        sheet.line([40, -270, 320, -555], [name, signed(cents), *beside], 5)
    places = [40, -200, 230, 320]
    sheet.line(places, ["Дата", "Сумма", "Операция", "Детали"], 20)
    for i, row in enumerate(reversed(rows)):
        sheet.line(places, [f"{row.day:%d.%m.%y}", signed(row.cents), "Покупка" if row.cents < 0 else "Пополнение", row.lines[0]], 6)
        if row.cents < 0 and i % 4 == 1:
            sheet.line([-200], [f"(- {ru(-row.cents // 48)} USD)"])
    sheet.with_fpdf(path)
    return rows


def soll_und_haben(path: Path) -> list[Row]:
    """German, with two dates that end in a dot, and S or H after each amount."""
    rows = make_rows(40, date(2022, 12, 14), 310_000, wrap=2)

    def marked(cents: int) -> str:
        return f"{de(abs(cents))} {'S' if cents < 0 else 'H'}"

    sheet = Sheet()
    sheet.line([40, 380], ["Talbank eG", "Kontoauszug Nr. 1/2023"])
    sheet.line([380], ["erstellt am 13.01.2023 22:10"])
    places = [40, 80, 120, -555]
    sheet.line(places, ["Bu-Tag", "Wert", "Vorgang"], 20)
    sheet.line([300, -555], ["alter Kontostand vom 13.12.2022", "3.100,00 H"], 4)
    for row in rows:
        if sheet.y > 700:
            sheet.line([300, -555], ["Übertrag auf Blatt 2", marked(row.balance - row.cents)], 4)
            sheet.room()
            sheet.line(places, ["Bu-Tag", "Wert", "Vorgang"])
            sheet.line([300, -555], ["Übertrag von Blatt 1", marked(row.balance - row.cents)], 4)
        sheet.line(places, [f"{row.day:%d.%m.}", f"{row.day:%d.%m.}", "Kartenzahlung PN:931", marked(row.cents)], 3)
        for more in row.lines:
            sheet.line([128], [more])
    sheet.line([300, -555], ["neuer Kontostand vom 13.01.2023", marked(rows[-1].balance)], 4)
    sheet.with_reportlab(path)
    return rows


def dates_like_amounts(path: Path) -> list[Row]:
    """French, with dates such as 03.11 that could be amounts, and balances in the columns of debits and credits."""
    rows = make_rows(22, date(2023, 11, 1), 204_050)
    sheet = Sheet()
    sheet.text("RELEVE DE COMPTE du 31 octobre 2023 au 30 novembre 2023")
    places = [40, 80, 340, -465, -555]
    sheet.line([40, 150, 340, 425, 515], ["Date", "Nature des opérations", "Valeur", "Débit", "Crédit"], 20)
    sheet.line(places, ["", "SOLDE CREDITEUR AU 31.10.2023", "", "", "2 040,50"], 4)
    for row in rows:
        sheet.line(places, [f"{row.day:%d.%m}", row.lines[0], f"{row.day:%d.%m}", *out_and_in(row, ru)], 3)
        for more in row.lines[1:]:
            sheet.line([80], [more])
    sheet.line(places, ["", "TOTAL DES OPERATIONS", "", ru(lost(rows)), ru(gained(rows))], 6)
    sheet.line(places, ["", "SOLDE CREDITEUR AU 30.11.2023", "", "", ru(rows[-1].balance)], 4)
    sheet.with_fpdf(path)
    return rows


LAYOUTS: list[Callable[[Path], list[Row]]] = [
    cheques_listed_twice,
    cheques_in_columns,
    amount_before_description,
    card_with_exchange_lines,
    card_with_two_holders,
    card_with_foreign_column,
    card_with_joined_dates,
    card_with_cash_back,
    date_after_amounts,
    panel_at_a_glance,
    balances_marked_cr,
    two_accounts,
    app_with_small_print,
    totals_under_their_names,
    amounts_in_descriptions,
    sign_apart,
    soll_und_haben,
    dates_like_amounts,
]
