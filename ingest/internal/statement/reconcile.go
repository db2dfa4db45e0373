package statement

import "slices"

// reading says which of the uncertain rows count.
type reading func(*row) bool

// reconcile signs the rows, and settles which of the uncertain ones count. The plain
// reading stands unless it disagrees with the statement's figures and another one agrees.
func (s *statement) reconcile() verdict {
	var figures balances
	for _, page := range s.pages {
		figures.read(page)
	}
	card := s.isCard()
	uncertain := slices.DeleteFunc(only(s.rows, transaction), func(r *row) bool { return !r.undated && !r.stray && !r.pending })
	for _, r := range uncertain {
		r.doubtful = r.doubtful || r.pending || card // a card's statement dates every row
	}
	try := func(counts reading, bySection bool) verdict {
		for _, r := range uncertain {
			r.kind = otherLine
			if counts(r) {
				r.kind = transaction
			}
		}
		sign(s.rows, &figures, card, bySection)
		return check(s.rows, &figures)
	}
	readings := readingsOf(uncertain)
	for _, bySection := range []bool{true, false} {
		for _, counts := range readings {
			if v := try(counts, bySection); len(v.problems) == 0 {
				return v
			}
		}
	}
	return try(readings[0], true)
}

// readingsOf returns the readings that are worth a try, the plain one first.
func readingsOf(uncertain []*row) []reading {
	readings := []reading{func(r *row) bool { return !r.doubtful }}
	if len(uncertain) == 0 {
		return readings
	}
	readings = append(readings,
		func(*row) bool { return true },
		func(*row) bool { return false },
		func(r *row) bool { return !r.doubtful || r.stray },
		func(r *row) bool { return !r.doubtful || r.pending },
		func(r *row) bool { return !r.stray })
	for _, extra := range uncertain[:min(len(uncertain), 10)] {
		readings = append(readings,
			func(r *row) bool { return !r.doubtful || r.section == extra.section },
			func(r *row) bool { return r.doubtful == (r == extra) })
	}
	return readings
}

// isCard reports whether the statement is a card's, whose balance is a debt.
func (s *statement) isCard() bool {
	var card, account int
	for _, page := range s.pages {
		for _, l := range page {
			if text := l.text(); cardWords.MatchString(text) {
				card++
			} else if accountWords.MatchString(text) {
				account++
			}
		}
	}
	return card > 0 && card*2 >= account
}
