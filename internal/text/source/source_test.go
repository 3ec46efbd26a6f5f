package source_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter/internal/text/source"
)

// samples have ´ for a backquote, and want "path start-end head" for each declaration.
var samples = []struct{ path, text, want string }{
	{"a.go", `// Package a is a sample.
package a

import "fmt"

// The limits.
const (
	// Low is low.
	Low = 1 // at least
	High, Top = 2, 3
)

var text = ´
func No() {´

type Store interface {
	fmt.Stringer
	// Get gets.
	Get(id string) error
}

// Renew renews.
func (s *Server[T]) Renew(
	id string, // whose
) error {
	check := func() bool {
		return true
	}
	return nil
}

func init() {}
func init() {}
`, `
Low 8-9 const Low = 1
High 10-10 const High, Top = 2, 3
text 13-14 var text = ´
func No() {´
Store 16-20 type Store interface { fmt.Stringer }
Store.Get 18-19 Get(id string) error
Server.Renew 22-30 func(s *Server[T]) Renew(id string) error
Server.Renew.check 26-28 check := func() bool
init 32-32 func init()
init[2] 33-33 func init()`},

	{"a.py", `import os
TTL: int = 1 + \
2

# A session.
@dataclass(
    frozen=True)
class Session(Base):
    """Has a docstring.
def no(): pass
"""
    name: str = f"{d['}']!r:#>{w}} {{"

    @property
    async def renew(self, a: dict = {1: 2}) -> int:
        def inner(): return (
    1)
        class Local:
            def no(self): pass
        return 1

    # At the end.
if os.name:
    def pick(): ...
else:
    def pick(): ...
`, `
TTL 2-3 TTL: int = 1 + 2
Session 5-20 @dataclass(frozen = True) class Session(Base): name: str = f"{d['}']!r:#>{w}} {{"
Session.renew 14-20 async def renew(self, a: dict = { 1: 2 }) -> int
Session.renew.inner 16-17 def inner()
pick 24-24 def pick()
pick[2] 26-26 def pick()`},

	{"a.ts", `import type { A } from './a'
export const modes = ['a', /[/{]/, ´${ {a: ´}´}.a }´] as const
export type Pair<T> = Map<
  T,
  string
>
/** Picks. */
export function pick(a: string): { a: string }
export function pick(a: any): { a: string } {
  const count = a < 1 ? 1 / 2 : 3 / 4
  const inner = async <T>(b: T): Promise<T> =>
    b
  return { a }
}
@Injectable()
export class Box<T> extends Base<{ a: T }> {
  private size = 0
  @Input()
  static async *items(): AsyncGenerator<T> {}
  get(): T {}
  #close = () => {
  }
}
interface Shape {
  side: number
  area(): number
}
namespace Tools {
  export const { a, b: c } = load()
}
export default {
  name: 'x',
  data() {},
}
`, `
modes 2-2 export const modes = ['a', /[/{]/, ´${{a:´}´}.a}´] as const
Pair 3-6 export type Pair<T> = Map<T, string>
pick 7-8 export function pick(a: string): { a: string }
pick[2] 9-14 export function pick(a: any): { a: string }
pick[2].inner 11-12 const inner = async<T>(b: T): Promise<T> =>
Box 15-23 @Injectable() export class Box<T> extends Base<{ a: T }> { private size = 0 }
Box.items 18-19 static async *items(): AsyncGenerator<T>
Box.get 20-20 get(): T
Box.close 21-22 #close = () =>
Shape 24-27 interface Shape { side: number }
Shape.area 26-26 area(): number
Tools 28-30 namespace Tools { }
Tools.a 29-29 export const { a, b: c } = load()
(default) 31-34 export default { name: 'x', }
(default).data 33-33 data()`},

	{"a.tsx", `const first = <T,>(a: T[]) => a[0]
type Get = <T>(a: T) => T
export const Row = memo(({ id }: Props) => {
  const close = () => {}
  return <List<Item> title="it's {" on={() => <b>(</b>}>
    Don't :) http://example.com {id > 1 && <></>}
  </List>
})
function Last() {}
`, `
first 1-1 const first = <T>(a: T[]) =>
Get 2-2 type Get = <T>(a: T) => T
Row 3-8 export const Row = memo(({ id }: Props) =>
Row.close 4-4 const close = () =>
Last 9-9 function Last()`},

	{"a.js", `#!/usr/bin/env node
var a = 1; var b = 2
Queue.prototype.push = function (item) {
}
exports.run = async () => {}
describe('it', () => {
  function no() {}
})
class Tiny { no() {} }
Tiny.defaults = { size: 1 }
`, `
a 2-2 var a = 1 var b = 2
Queue.push 3-4 Queue.prototype.push = function(item)
run 5-5 exports.run = async() =>
Tiny 9-9 class Tiny { no() { } }`},

	{"a.rs", `//! A sample.
#![allow(unused)]
use std::{fmt, io};
/* a /* nested */ fn no() {} */

/// A token.
#[derive(Debug)]
pub struct Token<'a>(&'a str);
const OPEN: [char; 2] = ['{', '\''];
impl<'a, T: Fn() -> u8> fmt::Display for &'a Token<T> where T: Send {
    #[inline]
    pub(crate) const fn show(&self) -> &'a str {
        fn inner() {}
        r#"} " {"#
    }
}
trait Store {
    type Key;
    fn get(&self);
}
mod tests {
    fn r#try() {}
}
macro_rules! m { () => {} }
`, `
Token 6-8 #[derive(Debug)] pub struct Token<'a>(&'a str)
OPEN 9-9 const OPEN: [char 2] = ['{', '\'']
Token.show 11-15 pub(crate) const fn show(&self) -> &'a str
Token.show.inner 13-13 fn inner()
Store 17-20 trait Store { type Key }
Store.get 19-19 fn get(&self)
tests 21-23 mod tests { }
tests.try 22-22 fn try()
m 24-24 macro_rules! m { () => { } }`},

	{"A.java", `package a;
import b.C;
/** A class. */
@Keep({"a"})
public class A<T> {
  Runnable r = new Runnable() { public void run() {} };
  static { init(); }
  A() {}
  @Override
  public <U> List<U> map(int a)
      throws IOException {
    return """
      }""";
  }
  enum Kind {
    ONE(1), TWO(2);
    Kind(int n) {}
  }
  record Pair(int a) {
    Pair {}
  }
}
`, `
A 3-22 @Keep({ "a" }) public class A<T> { Runnable r = new Runnable() { public void run() { } } static { init() } }
A.A 8-8 A()
A.map 9-14 public<U> List<U> map(int a) throws IOException
A.Kind 15-18 enum Kind { ONE(1), TWO(2) }
A.Kind.Kind 17-17 Kind(int n)
A.Pair 19-21 record Pair(int a) { }
A.Pair.Pair 20-20 Pair`},
}

func quoted(text string) string { return strings.ReplaceAll(text, "´", "`") }

func lines(d source.Declaration, _ int) string {
	return fmt.Sprintf("%s %d-%d", d.Path, d.Start, d.End)
}

func TestOutline(t *testing.T) {
	for _, s := range samples {
		for _, newline := range []string{"\n", "\r\n"} {
			got := ""
			for _, d := range source.Outline(s.path, strings.ReplaceAll(quoted(s.text), "\n", newline)) {
				got += "\n" + lines(d, 0) + " " + d.Head
			}
			assert.Equal(t, quoted(s.want), got, "%s with %q", s.path, newline)
		}
	}
}

func TestOneDeclarationCanHaveSeveralNames(t *testing.T) {
	for path, text := range map[string]string{
		"a.go": "package a\nvar a, b, c int",
		"a.py": "a, b, c = load()",
		"a.ts": "const a: Map<K, V> = f(x, y), { k: b = z, ...c } = load()",
	} {
		found := source.Outline(path, text)
		require.Len(t, found, 1, path)
		assert.Equal(t, "a", found[0].Name, path)
		assert.Equal(t, []string{"b", "c"}, found[0].Others, path)
	}
}

func TestHeadChangesOnlyWithWhatAUserSees(t *testing.T) {
	for _, c := range []struct{ path, text, same, other string }{
		{"a.go", "package a\nfunc F(a int) {}", "package a\n// F.\nfunc F(\na int,\n) { g() }", "package a\nfunc F(a uint) {}"},
		{"a.go", "package a\nconst A = 1", "package a\nconst (\nA = 1 // one\n)", "package a\nconst A = 2"},
		{"a.py", "class A:\n x = 1", "class A:\n  'Doc.'\n  x=1\n  def f(): pass", "class A:\n x = 1\n y = 2"},
		{"a.ts", "type A = 'a' | 'b'", "type A =\n  | 'a' // one\n  | 'b';", "type A = 'a' | 'b '"},
		{"a.ts", "const f = (a) => 1", "const f = (a) => {\n return 2\n}", "const f = (a, b) => 1"},
		{"a.rs", "const A: [u8; 2] = B;", "const A: [u8;2] =\n B;", "const A: [u8; 3] = B;"},
	} {
		head := func(text string) string { return source.Outline(c.path, text)[0].Head }
		assert.Equal(t, head(c.text), head(c.same))
		assert.NotEqual(t, head(c.text), head(c.other))
	}
}

func TestHalfWrittenFileKeepsItsSpans(t *testing.T) {
	for _, c := range []struct{ path, text, want string }{
		{"a.go", "package a\nfunc A() {\n\tif x {\n\t\tf(\n\n// B.\nfunc B() {\n}\ntype C struct {\n", "A 2-4, B 6-8, C 9-9"},
		{"a.go", "func A() {}\n}\nfunc B() {}\n", "A 1-1, B 3-3"},
		{"a.py", "class A:\n  def a(self):\n    f(1,\n  def b(self):\n    x = 'a\ndef c(): pass\n", "A 1-5, A.a 2-3, A.b 4-5, c 6-6"},
		{"a.ts", "class A {\n  a() {\n    if (x) {\n  }\n  b() {}\n}\n)\nfunction c() {}\n", "A 1-6, A.a 2-4, A.b 5-5, c 8-8"},
		{"a.tsx", "function A() {\n  return <div>\n    <p>it's\n}\nfunction B() {}\n", "A 1-4, B 5-5"},
		{"a.rs", "fn a() {\n    f(\n}\nfn b() {}\n", "a 1-3, b 4-4"},
		{"A.java", "class A {\n  void a() {\n    f();\n  void b() {}\n}\n", "A 1-5, A.a 2-3, A.b 4-4"},
		{"a.js", "function a() {}\n/* function b() {}\n", "a 1-1"},
	} {
		assert.Equal(t, c.want, strings.Join(lo.Map(source.Outline(c.path, c.text), lines), ", "), c.text)
	}
}

func TestSomeFilesHaveNoOutline(t *testing.T) {
	const f = "function f() {}\n"
	for name, text := range map[string]string{
		"huge":      f + strings.Repeat("\n", source.MaxBytes),
		"minified":  f + strings.Repeat("a();", source.LongLine),
		"generated": "// Code generated by tool. DO NOT EDIT.\n" + f,
		"marked":    "/**\n * @generated\n */\n" + f,
		"binary":    f + "\x00",
		"brackets":  f + strings.Repeat("(\n", source.MaxNesting+1) + strings.Repeat(")\n", source.MaxNesting+1),
		"templates": f + strings.Repeat("`${\n", 100_000),
		"elements":  f + "x = " + strings.Repeat("<a>\n", 100_000),
		"invalid":   f + strings.Repeat(")\n", source.MaxUnpaired+1),
	} {
		assert.Empty(t, source.Outline("a.js", text), name)
	}
	assert.Empty(t, source.Outline("a.txt", f))
	assert.Len(t, source.Outline("a.js", f+"// @generated\nconst long = '"+strings.Repeat("a b ", 10_000)+"'"), 2)
}

func TestUses(t *testing.T) {
	for _, c := range []struct{ path, text, want string }{
		{"a.go", "_ = a.B(`no\nno`, 'n', 0x1f) // no\n/* no */ größe", "a B||größe"},
		{"a.py", "a(rb'no', f'no {b!r:>{c}} {{no}}') # no\nf'''\n{d['no']}'''", "a b c||d"},
		{"a.ts", "a = `no ${b(`${c}`)}\n\\${no}` + /no/g.d / e", "a b c|d e"},
		{"a.jsx", "<Row id='no' {...a}>\n no {b}</Row>", "Row id a|b Row"},
		{"a.rs", "a::<'no>(b'n', r#\"no\"no\"#, c)", "a c"},
		{"A.java", "a('\"', \"\"\"\nno\"\"\", b)", "a|b"},
	} {
		got := lo.Map(source.Uses(c.path, c.text), func(names []string, _ int) string { return strings.Join(names, " ") })
		assert.Equal(t, c.want, strings.Join(got, "|"), c.text)
	}
	assert.Nil(t, source.Uses("a.md", "a"))
}

func TestLanguages(t *testing.T) {
	assert.Equal(t, source.JavaScript, source.LanguageOf("web/App.TSX"))
	assert.Empty(t, source.LanguageOf("a.go/README"))
	for path, want := range map[string]bool{"a.py": true, "ci/a.yml": true, "Makefile": true, "Makefile.am": true, "makefile.go": false, "a.ts": false} {
		assert.Equal(t, want, source.IndentationMatters(path), path)
	}
}

// FuzzOutline checks what lets a caller cut any text at the lines of its declarations.
func FuzzOutline(f *testing.F) {
	for i, s := range samples {
		text := quoted(s.text)
		for cut := 0; cut < len(text); cut += 23 {
			f.Add(uint8(i), text[:cut]+text[min(cut+cut%7, len(text)):])
		}
	}
	f.Fuzz(func(t *testing.T, sample uint8, text string) {
		path := samples[int(sample)%len(samples)].path
		require.Len(t, source.Uses(path, text), strings.Count(text, "\n")+1)
		found := source.Outline(path, text)
		reached, paths := map[int]int{}, map[string]bool{} // the last line taken, by parent
		for i, d := range found {
			end := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
			if require.Less(t, d.Parent, i); d.Parent >= 0 {
				end = found[d.Parent].End
			}
			require.True(t, reached[d.Parent] < d.Start && d.Start <= d.End && d.End <= end, "%+v in %+v", d, found)
			require.NotEmpty(t, d.Name)
			require.False(t, paths[d.Path], d.Path)
			reached[d.Parent], reached[i], paths[d.Path] = d.End, d.Start, true
		}
	})
}

func BenchmarkOutline(b *testing.B) {
	for _, s := range samples {
		b.Run(s.path, func(b *testing.B) {
			text := quoted(s.text)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				source.Outline(s.path, text)
			}
		})
	}
}
