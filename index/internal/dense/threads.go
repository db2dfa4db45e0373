package dense

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

var (
	searched   atomic.Bool  // some index was searched since a builder last looked
	searchedAt atomic.Int64 // when a builder last found it so, in Unix milliseconds
)

// noteSearch tells builders to leave a core free. It seldom writes, so searches
// do not fight over the cache line.
func noteSearch() {
	if !searched.Load() {
		searched.Store(true)
	}
}

// threads returns how many threads should share n insertions.
func threads(n int) int {
	const fewest = 8 // insertions that repay starting a thread
	if n < 2*fewest {
		return 1
	}
	cores, now := runtime.GOMAXPROCS(0), time.Now().UnixMilli()
	if searched.Swap(false) {
		searchedAt.Store(now)
	}
	if since := now - searchedAt.Load(); since >= 0 && since < 250 {
		cores--
	}
	return max(1, min(cores, n/fewest))
}

// each calls do(b, i) for every i below n, sharing them among the builders.
func each(builders []*builder, n int, do func(b *builder, i int)) {
	var next atomic.Int64
	work := func(b *builder) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(b, i)
		}
	}
	var wg sync.WaitGroup
	for _, b := range builders[1:] {
		wg.Go(func() { work(b) })
	}
	work(builders[0])
	wg.Wait()
}
