package shell

import (
	"maps"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// statements follows a list, and returns what it prints. Only the first gets the
// input, since it may use that up.
func (r *reader) statements(list []*syntax.Stmt, input value) value {
	var outputs []value
	for _, s := range list {
		if s.Background {
			r.subshell(func() value { return r.statement(s, value{}) })
			outputs = append(outputs, value{})
			continue
		}
		outputs, input = append(outputs, r.statement(s, input)), value{}
	}
	return r.join(outputs, "")
}

// subshell follows a part whose variables and folder do not outlast it.
func (r *reader) subshell(part func() value) value {
	defer func(before state) { r.state = before }(r.clone())
	return part()
}

// perhaps follows a part that may not run, and forgets whatever it changes.
func (r *reader) perhaps(list ...*syntax.Stmt) {
	before := r.clone()
	r.statements(list, value{})
	if r.dir != before.dir {
		r.dir = value{}
	}
	maps.DeleteFunc(r.variables, func(name string, v value) bool { return before.variables[name] != v })
}

func (r *reader) statement(s *syntax.Stmt, input value) value {
	if !r.spend(0) {
		return value{}
	}
	var (
		writes []Write
		taker  = -1 // the write that gets the output
		shown  = true
	)
	for _, redirect := range s.Redirs {
		target, standard := r.single(redirect.Word), redirect.N == nil
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			input = r.hereDocument(redirect)
		case syntax.WordHdoc:
			input = r.join([]value{target.literal(), known("\n")}, "")
		case syntax.RdrIn, syntax.DplIn:
			input = value{}
			r.name(target)
		default:
			prints := standard || redirect.N.Value == "1"
			if prints {
				taker, shown = -1, false
			}
			if redirect.Op == syntax.DplOut && target.known && strings.Trim(target.text, "0123456789-") == "" {
				continue
			}
			if path, ok := r.target(target); ok {
				if prints && redirect.Op != syntax.RdrInOut {
					taker = len(writes)
				}
				writes = append(writes, Write{Kind: kindOf(redirect.Op), Path: path})
			}
		}
	}
	// The shell opens the files before the command runs.
	first := len(r.Writes)
	r.Writes = append(r.Writes, writes...)
	output := r.command(s.Cmd, input)
	if taker >= 0 && r.spend(len(output.text)) {
		r.Writes[first+taker].Text, r.Writes[first+taker].Foreseen = output.text, output.known
	}
	if !shown {
		return value{known: taker >= 0}
	}
	return output
}

func kindOf(op syntax.RedirOperator) Kind {
	switch op {
	case syntax.AppOut, syntax.AppAll:
		return Append
	case syntax.RdrInOut:
		return Edit
	}
	return Replace
}

func (r *reader) command(command syntax.Command, input value) value {
	switch c := command.(type) {
	case nil:
		return known("")
	case *syntax.CallExpr:
		args := r.fields(c.Args...)
		if len(c.Args) == 0 {
			r.assign(c.Assigns)
			return known("")
		}
		for _, a := range c.Assigns {
			r.substitutions(a)
		}
		r.name(args...)
		return r.call(args, input)
	case *syntax.DeclClause:
		r.assign(c.Args)
	case *syntax.BinaryCmd:
		return r.binary(c, input)
	case *syntax.Block:
		return r.statements(c.Stmts, input)
	case *syntax.Subshell:
		return r.subshell(func() value { return r.statements(c.Stmts, input) })
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return r.statement(c.Stmt, input)
		}
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			r.statements(c.Cond, value{})
			r.perhaps(c.Then...)
		}
	case *syntax.CaseClause:
		r.substitutions(c.Word)
		for _, item := range c.Items {
			r.perhaps(item.Stmts...)
		}
	case *syntax.WhileClause:
		r.statements(c.Cond, value{})
		r.repeat(c.Do)
	case *syntax.ForClause:
		r.loop(c)
	case *syntax.TestClause:
		r.substitutions(c)
	case *syntax.ArithmCmd, *syntax.LetClause:
		r.substitutions(c)
		clear(r.variables)
	default:
		return r.opaque()
	}
	return value{}
}

func (r *reader) binary(c *syntax.BinaryCmd, input value) value {
	switch c.Op {
	case syntax.AndStmt:
		return r.statements([]*syntax.Stmt{c.X, c.Y}, input)
	case syntax.OrStmt:
		r.statement(c.X, input)
		r.perhaps(c.Y)
		return value{}
	}
	piped := r.subshell(func() value { return r.statement(c.X, input) })
	return r.subshell(func() value { return r.statement(c.Y, piped) })
}

// loop follows the body once for each word. A pattern stays one, and so stands for all its turns.
func (r *reader) loop(c *syntax.ForClause) {
	words, ok := c.Loop.(*syntax.WordIter)
	if !ok || len(words.Items) == 0 {
		r.substitutions(c.Loop)
		clear(r.variables)
		r.repeat(c.Do)
		return
	}
	items := r.fields(words.Items...)
	r.name(items...)
	for _, item := range items {
		if r.set(words.Name.Value, item); item.known && !item.glob {
			r.statements(c.Do, value{})
		} else {
			r.repeat(c.Do)
		}
	}
	delete(r.variables, words.Name.Value)
}

// repeat follows a body that runs any number of times, so what it appends is not foreseen.
func (r *reader) repeat(body []*syntax.Stmt) {
	first := len(r.Writes)
	r.perhaps(body...)
	for i := first; i < len(r.Writes); i++ {
		if w := &r.Writes[i]; w.Kind == Append && !w.Path.Glob {
			w.Text, w.Foreseen = "", false
		}
	}
}

func (r *reader) assign(list []*syntax.Assign) {
	for _, a := range list {
		switch {
		case a.Name == nil || a.Naked:
			r.substitutions(a)
		case a.Append || a.Array != nil || a.Index != nil:
			r.substitutions(a)
			delete(r.variables, a.Name.Value)
		default:
			r.set(a.Name.Value, r.single(a.Value).literal())
		}
	}
}

func (r *reader) set(name string, v value) {
	if delete(r.variables, name); v.known && len(r.variables) < maxVariables {
		r.variables[name] = v
	}
}

// substitutions follows the commands inside something whose value is not needed.
func (r *reader) substitutions(node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		s, ok := node.(*syntax.Stmt)
		if ok {
			r.subshell(func() value { return r.statement(s, value{}) })
		}
		return !ok && r.spend(0)
	})
}
