package shell

import "github.com/samber/lo"

// charter notes a call of the charter command, and whether it changes a project's settings.
func (r *reader) charter(args []value) {
	r.Charter = append(r.Charter, texts(args))
	a := usage{valued: "store consumer stale scopes idle ref"}.parse(args)
	command, rest := shift(a.operands)
	changes := among(command.text, "untrack consumer subscribe unsubscribe require uninstall")
	switch command.text {
	case "init":
		changes = len(rest) > 0
	case "policy":
		changes = a.has("stale scopes idle") || len(rest) > 0 // An operand may turn out to be a flag.
	case "install":
		changes = !a.has("user") && lo.FirstOrEmpty(rest).text != "git"
	case "":
		changes = len(a.operands) > 0 // Only running would tell.
	}
	if !changes || a.has("h help") {
		return
	}
	// A store that is named may be the project's, wherever the call is made.
	r.Writes = append(r.Writes, Write{Kind: Configure, Path: Path{Name: lo.Ternary(r.dir.known && !a.has("store"), r.dir.text, ".")}})
}
