package money

import "testing"

func TestTheCurrencyOfAnAmount(t *testing.T) {
	for amount, want := range map[string]string{
		"$1,036.47": Dollar, "-12,50 €": "EUR", "1 200 руб.": "RUB", "(HK$5.00)": "HKD", "GEL 12": "GEL", "12.00 CR": "", "5 kg": "", "7": "", "3 all": "",
	} {
		if got := CurrencyOf(amount); got != want {
			t.Errorf("%q is in %q, want %q", amount, got, want)
		}
	}
}

func TestALetterIsADirectionOnlyAsAMark(t *testing.T) {
	if DirectionOf("Debit") != Debit || DirectionOf("Пополнение") != Credit || DirectionOf("C") != 0 || DirectionOfMark("C") != Credit {
		t.Error("a direction is misread")
	}
}
