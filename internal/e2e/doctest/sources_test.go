package doctest

import (
	"cmp"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"
)

// A tree is the repository's Go code, by folder from the root.
type tree map[string]*folder

type folder struct {
	isProgram bool
	files     []string
	functions map[string][]function // by name, which methods may share
	tests     []string              // the functions that go test runs, with benchmarks and fuzz targets
	members   map[string][]string   // of the package and of each type, by its name; tests add none
	aliases   map[string]string     // of a generic type, by the alias's name
	text      strings.Builder
}

type function struct {
	lines    []string
	mentions []string
}

var sources = sync.OnceValue(func() tree {
	all := tree{}
	lo.Must0(fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || entry.Name() == ".git"):
			return fs.SkipDir
		case strings.HasSuffix(name, ".go"):
			dir := filepath.ToSlash(filepath.Dir(name))
			if all[dir] == nil {
				all[dir] = &folder{functions: map[string][]function{}, members: map[string][]string{}, aliases: map[string]string{}}
			}
			all[dir].add(name, string(lo.Must(os.ReadFile(filepath.Join(root, name)))))
		}
		return nil
	}))
	return all
})

var testName = regexp.MustCompile(`^(Test|Benchmark|Fuzz)`)

func (f *folder) add(name, source string) {
	positions := token.NewFileSet()
	file := lo.Must(parser.ParseFile(positions, name, source, parser.ParseComments|parser.SkipObjectResolution))
	f.files = append(f.files, filepath.Base(name))
	f.text.WriteString(source)
	f.isProgram = f.isProgram || file.Name.Name == "main"
	isTest := strings.HasSuffix(name, "_test.go")
	for _, example := range doc.Examples(file) {
		if example.Output != "" {
			f.tests = append(f.tests, "Example"+example.Name)
		}
	}
	for _, declaration := range file.Decls {
		if !isTest {
			f.addMembers(file.Name.Name, declaration)
		}
		if fn, ok := declaration.(*ast.FuncDecl); ok {
			text := source[positions.Position(fn.Pos()).Offset:positions.Position(fn.End()).Offset]
			f.functions[fn.Name.Name] = append(f.functions[fn.Name.Name], function{linesOf(text), namesIn(fn)})
			if isTest && testName.MatchString(fn.Name.Name) {
				f.tests = append(f.tests, fn.Name.Name)
			}
		}
	}
}

func (f *folder) addMembers(pkg string, declaration ast.Decl) {
	add := func(owner string, names ...string) { f.members[owner] = append(f.members[owner], names...) }
	switch d := declaration.(type) {
	case *ast.FuncDecl:
		if d.Recv != nil {
			add(namesIn(d.Recv.List[0].Type)[0], d.Name.Name)
		} else {
			add(pkg, d.Name.Name)
		}
	case *ast.GenDecl:
		for _, spec := range d.Specs {
			switch s := spec.(type) {
			case *ast.TypeSpec:
				add(pkg, s.Name.Name)
				add(s.Name.Name, namesIn(s.Type)...)
				if generic, ok := s.Type.(*ast.IndexExpr); ok && s.Assign.IsValid() {
					f.aliases[s.Name.Name] = namesIn(generic)[0]
				}
			case *ast.ValueSpec:
				add(pkg, lo.Map(s.Names, func(name *ast.Ident, _ int) string { return name.Name })...)
			}
		}
	}
}

func namesIn(node ast.Node) (names []string) {
	for n := range ast.Preorder(node) {
		if name, ok := n.(*ast.Ident); ok {
			names = append(names, name.Name)
		}
	}
	return names
}

// runs reports whether a snippet stands in a test, or in a function of its folder that a test leads to.
func (t tree) runs(snippet string) bool {
	lines := linesOf(snippet)
	for _, f := range t {
		next := lo.Reject(f.tests, func(name string, _ int) bool { return strings.HasPrefix(name, "Benchmark") })
		unvisited := maps.Clone(f.functions)
		for ; len(next) > 0; next = next[1:] {
			for _, fn := range unvisited[next[0]] {
				if standsIn(lines, fn.lines) {
					return true
				}
				next = append(next, fn.mentions...)
			}
			delete(unvisited, next[0])
		}
	}
	return false
}

// lacks reports whether owner is one of the repository's public packages or exported types, and has no such member.
func (t tree) lacks(owner, member string) (lacking bool) {
	for dir, f := range t {
		members, declared := f.members[cmp.Or(f.aliases[owner], owner)]
		if slices.Contains(members, member) {
			return false
		}
		isPackage := owner == "charter" || owner == filepath.Base(dir)
		lacking = lacking || declared && !strings.Contains(dir, "internal") && (isPackage || token.IsExported(owner))
	}
	return lacking
}
