package agents

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	"github.com/tailscale/hujson"
)

const emptyJSON = "{}\n"

// A jsonFile is a settings file that holds one JSON object.
type jsonFile struct {
	path string
	// comments says that the program allows them.
	comments bool
	// versioned says that the object has to hold "version": 1.
	versioned bool
}

func (f jsonFile) file() string { return f.path }

func (f jsonFile) parse(text string) (node, error) {
	if strings.TrimSpace(text) == "" {
		text = emptyJSON
	}
	v, err := hujson.Parse([]byte(text))
	switch {
	case err != nil:
		return node{}, fmt.Errorf("it is not valid JSON (%s)", strings.TrimPrefix(err.Error(), "hujson: "))
	case !f.comments && !v.IsStandard():
		return node{}, errors.New("it has a comment or a trailing comma, which the program does not allow")
	case v.Value.Kind() != '{':
		return node{}, errors.New("it does not hold a JSON object")
	}
	root := node{Value: &v, step: "  "}
	if children := root.children(); len(children) > 0 {
		root.step = cmp.Or(children[0].indent, root.step)
	}
	return root, nil
}

// edit returns text with no other difference than what change makes.
func (f jsonFile) edit(text string, change func(root node) error) (string, error) {
	root, err := f.parse(text)
	if err != nil {
		return "", err
	}
	before := root.String()
	if err := change(root); err != nil || root.String() == before {
		return text, err
	}
	if bare := strings.Join(strings.Fields(root.String()), ""); bare == "{}" || f.versioned && bare == `{"version":1}` {
		return "", nil
	}
	return root.String(), nil
}

// A node is a value in a JSON text, and edits it in the text's own layout. The
// zero node is a value that is absent.
type node struct {
	*hujson.Value
	name string
	// lead holds the comments and the space before the node, or before its name.
	lead *hujson.Extra
	// indent is that of the node's line, and step what each level adds.
	indent, step string
}

func (n node) exists() bool { return n.Value != nil }

func (n node) children() (all []node) {
	adopt := func(v *hujson.Value, name string, lead *hujson.Extra) {
		child := node{v, name, lead, n.indent, n.step}
		if i := bytes.LastIndexByte(*lead, '\n'); i >= 0 {
			line := string((*lead)[i+1:])
			child.indent = strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
		}
		all = append(all, child)
	}
	switch v := lo.FromPtr(n.Value).Value.(type) {
	case *hujson.Object:
		for i := range v.Members {
			m := &v.Members[i]
			adopt(&m.Value, m.Name.Value.(hujson.Literal).String(), &m.Name.BeforeExtra)
		}
	case *hujson.Array:
		for i := range v.Elements {
			adopt(&v.Elements[i], "", &v.Elements[i].BeforeExtra)
		}
	}
	return all
}

// get returns a member of an object. Of a repeated name, the last counts.
func (n node) get(name string) node {
	child, _, _ := lo.FindLastIndexOf(n.children(), func(child node) bool { return child.name == name })
	return child
}

// text returns a string's value, or "".
func (n node) text() string {
	if literal, ok := lo.FromPtr(n.Value).Value.(hujson.Literal); ok && literal.Kind() == '"' {
		return literal.String()
	}
	return ""
}

// ensure returns a member of the same kind as initial, which it adds if need be.
func (n node) ensure(name string, initial json.RawMessage) (node, error) {
	if !n.get(name).exists() {
		n.append(name, initial)
	}
	child := n.get(name)
	if want := lo.Must(hujson.Parse(initial)); child.Value.Value.Kind() != want.Value.Kind() {
		return child, fmt.Errorf("%q should be like %s, and is %.40s", name, initial, hujson.Value{Value: child.Value.Value})
	}
	return child, nil
}

// closing is the space and the comments before the end of an object or array.
func (n node) closing() *hujson.Extra {
	if object, ok := n.Value.Value.(*hujson.Object); ok {
		return &object.AfterExtra
	}
	return &n.Value.Value.(*hujson.Array).AfterExtra
}

// append adds a member to an object or, with no name, an element to an array.
func (n node) append(name string, value json.RawMessage) {
	siblings := n.children()
	last := lo.LastOr(siblings, node{indent: n.indent + n.step})
	// A comment at the end stays with the line that it was on.
	comments, space := splitSpace(*n.closing())
	var laid bytes.Buffer
	lead := hujson.Extra(comments + "\n" + last.indent)
	if oneLine := last.exists() && comments == "" && !bytes.Contains(*last.lead, []byte("\n")); oneLine {
		lead = hujson.Extra(" ")
		lo.Must0(json.Compact(&laid, value))
	} else {
		lo.Must0(json.Indent(&laid, value, last.indent, n.step))
	}
	if !last.exists() && !strings.Contains(space, "\n") {
		space = "\n" + n.indent
	}
	*n.closing() = hujson.Extra(space)

	v := lo.Must(hujson.Parse(laid.Bytes()))
	if last.exists() && last.AfterExtra != nil {
		v.AfterExtra = hujson.Extra{} // That is a trailing comma.
	}
	switch container := n.Value.Value.(type) {
	case *hujson.Object:
		v.BeforeExtra = hujson.Extra(" ")
		container.Members = append(container.Members, hujson.ObjectMember{Name: hujson.Value{BeforeExtra: lead, Value: hujson.String(name)}, Value: v})
	case *hujson.Array:
		v.BeforeExtra = lead
		container.Elements = append(container.Elements, v)
	}
}

// drop removes the children for which unwanted holds, but not the comments
// before them. It reports whether that left n empty.
func (n node) drop(unwanted func(child node) bool) (emptied bool) {
	for i := range slices.Backward(n.children()) {
		children := n.children()
		if !unwanted(children[i]) {
			continue
		}
		next := n.closing()
		if i+1 < len(children) {
			next = children[i+1].lead
		}
		if comments, space := splitSpace(*children[i].lead); comments != "" {
			*next = hujson.Extra(comments + lo.Ternary(bytes.HasPrefix(*next, []byte("\n")), "", space) + string(*next))
		}
		if i > 0 && i == len(children)-1 {
			// The last value's AfterExtra is what stands for a trailing comma.
			*next = slices.Concat(children[i-1].AfterExtra, *next)
			children[i-1].AfterExtra = children[i].AfterExtra
		}
		switch container := n.Value.Value.(type) {
		case *hujson.Object:
			container.Members = slices.Delete(container.Members, i, i+1)
		case *hujson.Array:
			container.Elements = slices.Delete(container.Elements, i, i+1)
		}
		emptied = len(children) == 1 && len(bytes.TrimSpace(*n.closing())) == 0
	}
	return emptied
}

// splitSpace cuts the white space off the end of extra.
func splitSpace(extra hujson.Extra) (comments, space string) {
	comments = strings.TrimRight(string(extra), " \t\n")
	return comments, string(extra[len(comments):])
}

// encode leaves & and > as they are, for people to read.
func encode[T any](value T) json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	lo.Must0(encoder.Encode(value))
	return bytes.TrimSpace(b.Bytes())
}
