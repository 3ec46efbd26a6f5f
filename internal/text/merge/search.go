package merge

// A search marks the fewest symbols that must change to make two sequences
// equal, by the linear-space method of Myers, "An O(ND) Difference Algorithm
// and Its Variations" (1986).
type search struct {
	*differ
	a, b              *sequence
	forward, backward frontier
}

// maxDistance bounds how far a search goes from either end. Reaching it takes
// more than searchSteps.
const maxDistance = 1 << 14

func (s *search) compare(x, y extent) {
	a, b := s.a.shared, s.b.shared
	for x.len() > 0 && y.len() > 0 && a[x.start] == b[y.start] {
		x.start, y.start = x.start+1, y.start+1
	}
	for x.len() > 0 && y.len() > 0 && a[x.end-1] == b[y.end-1] {
		x.end, y.end = x.end-1, y.end-1
	}
	if x.len() > 0 && y.len() > 0 {
		if i, j, ok := s.middle(a[x.start:x.end], b[y.start:y.end]); ok {
			s.compare(extent{x.start, x.start + i}, extent{y.start, y.start + j})
			s.compare(extent{x.start + i, x.end}, extent{y.start + j, y.end})
			return
		}
	}
	s.a.markChanged(x)
	s.b.markChanged(y)
}

// middle finds a point halfway along a shortest path from a to b, which differ
// at both ends. A point (i, j) lies on the diagonal i-j.
func (s *search) middle(a, b []symbol) (i, j int, ok bool) {
	n, m := len(a), len(b)
	reach := min(n+m, maxDistance)
	forward, backward := &s.forward, &s.backward
	forward.reset(0, 0, reach)
	backward.reset(n-m, n, reach)
	odd := (n-m)%2 != 0
	for distance := 0; distance < reach && s.steps < searchSteps; distance++ {
		forward.widen(-m, n, -1)
		for k := forward.high; k >= forward.low; k -= 2 {
			from := max(forward.at(k-1)+1, forward.at(k+1))
			for i = from; i < n && i-k < m && a[i] == b[i-k]; {
				i++
			}
			s.steps += 1 + i - from
			forward.set(k, i)
			if odd && backward.holds(k) && backward.at(k) <= i {
				return i, i - k, true
			}
		}
		backward.widen(-m, n, n+m+1)
		for k := backward.high; k >= backward.low; k -= 2 {
			from := min(backward.at(k-1), backward.at(k+1)-1)
			for i = from; i > 0 && i-k > 0 && a[i-1] == b[i-k-1]; {
				i--
			}
			s.steps += 1 + from - i
			backward.set(k, i)
			if !odd && forward.holds(k) && i <= forward.at(k) {
				return i, i - k, true
			}
		}
	}
	return 0, 0, false
}

// A frontier holds, for every second diagonal from low to high, the furthest
// position in a that a path of the present length reaches.
type frontier struct {
	furthest  []int
	offset    int
	low, high int
}

func (f *frontier) reset(diagonal, position, reach int) {
	if size := 2*reach + 3; len(f.furthest) < size {
		f.furthest = make([]int, size)
	}
	f.offset, f.low, f.high = reach+1-diagonal, diagonal, diagonal
	f.set(diagonal, position)
}

func (f *frontier) at(k int) int     { return f.furthest[k+f.offset] }
func (f *frontier) set(k, i int)     { f.furthest[k+f.offset] = i }
func (f *frontier) holds(k int) bool { return f.low <= k && k <= f.high }

// widen moves to the diagonals of paths one edit longer, within the given ones.
// A neighbour that no path has reached reads as unreached.
func (f *frontier) widen(lowest, highest, unreached int) {
	if f.low > lowest {
		f.low--
		f.set(f.low-1, unreached)
	} else {
		f.low++
	}
	if f.high < highest {
		f.high++
		f.set(f.high+1, unreached)
	} else {
		f.high--
	}
}
