package source

import (
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"sort"
)

// findGo parses a file that has errors one declaration at a time, since the
// parser would take all that follows a missing brace for a part of one function.
func findGo(f *file) (nodes []node) {
	if tree, err := parser.ParseFile(gotoken.NewFileSet(), "", f.text, parser.SkipObjectResolution); err == nil {
		return goPiece{f, -int(tree.FileStart), len(f.tokens)}.declarations(tree)
	}
	const clause = "package p;"
	starts := func(i int) bool {
		return f.tokens[i].first && f.tokens[i].indent == 0 && f.is(i, "func", "type", "var", "const")
	}
	for from, to := 0, 1; from < len(f.tokens); from, to = to, to+1 {
		for to < len(f.tokens) && !starts(to) {
			to++
		}
		if !starts(from) {
			continue
		}
		start, end := int(f.tokens[from].offset), len(f.text)
		if to < len(f.tokens) {
			end = int(f.tokens[to].offset)
		}
		// With errors there is still a tree of what could be parsed.
		tree, _ := parser.ParseFile(gotoken.NewFileSet(), "", clause+f.text[start:end], parser.SkipObjectResolution|parser.AllErrors)
		nodes = append(nodes, goPiece{f, start - len(clause) - int(tree.FileStart), to}.declarations(tree)...)
	}
	return nodes
}

// A goPiece is a part of a file that was parsed on its own.
type goPiece struct {
	*file
	shift int // from a position in the tree to an offset in the file
	to    int
}

// index returns the first token at or after a position.
func (p goPiece) index(pos gotoken.Pos) int {
	return sort.Search(p.to, func(i int) bool { return int(p.tokens[i].offset) >= int(pos)+p.shift })
}

func (p goPiece) node(n ast.Node, names ...*ast.Ident) node {
	found := node{from: p.index(n.Pos()), to: p.index(n.End())}
	if found.to <= found.from { // The parser saw no end.
		found.to = p.to
	}
	for _, name := range names {
		found.names = append(found.names, name.Name)
	}
	return found
}

func (p goPiece) declarations(tree *ast.File) (nodes []node) {
	for _, decl := range tree.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			n := p.function(p.node(decl, decl.Name), decl.Body, 1)
			if decl.Recv != nil && len(decl.Recv.List) > 0 {
				n.owner = receiver(decl.Recv.List[0].Type)
			}
			nodes = append(nodes, n)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				n := p.spec(spec)
				if decl.Lparen.IsValid() {
					n.keyword = decl.Tok.String() + " "
				} else {
					n.from = p.index(decl.Pos())
					n.head = n.from
				}
				nodes = append(nodes, n)
			}
		}
	}
	return nodes
}

func (p goPiece) spec(spec ast.Spec) (n node) {
	switch spec := spec.(type) {
	case *ast.ValueSpec:
		n = p.node(spec, spec.Names...)
		if body := literalBody(spec.Values); body != nil {
			return p.function(n, body, 1)
		}
	case *ast.TypeSpec:
		n = p.node(spec, spec.Name)
		if methods, ok := spec.Type.(*ast.InterfaceType); ok {
			for _, method := range methods.Methods.List {
				n.adopt(p.function(p.node(method, method.Names...), nil, 1))
			}
		}
	}
	return n
}

func (p goPiece) function(n node, body *ast.BlockStmt, depth int) node {
	n.head, n.body = n.from, n.to
	if body == nil {
		return n
	}
	n.body = min(p.index(body.Pos()), n.to)
	for _, statement := range body.List {
		if assign, ok := statement.(*ast.AssignStmt); ok && depth < maxDepth {
			name, named := assign.Lhs[0].(*ast.Ident)
			if inner := literalBody(assign.Rhs); named && inner != nil {
				n.adopt(p.function(p.node(assign, name), inner, depth+1))
			}
		}
	}
	return n
}

// adopt adds a child that lies inside the node, as one in a broken tree may not.
func (n *node) adopt(child node) {
	if n.from <= child.from && child.to <= n.to {
		n.children = append(n.children, child)
	}
}

// literalBody returns the body of the only value, if that is a function.
func literalBody(values []ast.Expr) *ast.BlockStmt {
	if len(values) == 1 {
		if literal, ok := values[0].(*ast.FuncLit); ok {
			return literal.Body
		}
	}
	return nil
}

func receiver(typ ast.Expr) string {
	for n := range ast.Preorder(typ) {
		if name, ok := n.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}
