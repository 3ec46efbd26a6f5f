package shell

import (
	"path"
	"strings"

	"github.com/samber/lo"

	"github.com/charter/charter/internal/text/lazy"
)

// ReadPowerShell reads a command line of PowerShell. It foresees no text, and a
// variable or an expression leaves a path unknown.
// A redirect, Set-Content, Add-Content, Out-File, New-Item, Copy-Item, Move-Item,
// Rename-Item or Remove-Item with a plain path is a write. With any other, it is a script.
func ReadPowerShell(command string) Command {
	r := reader{state: state{dir: known("."), variables: map[string]value{}}}
	if len(command) > MaxBytes {
		return Command{Opaque: true}
	}
	var words []value
	redirect := ""
	for _, token := range append(powerShellToken().FindAllString(command, -1), ";") {
		switch {
		case !r.spend(0):
			return r.Command
		case strings.HasPrefix(token, "#"), strings.HasPrefix(token, "<#"), strings.TrimSpace(token) == "`", strings.HasSuffix(token, ">&1"):
		case token == "\n" || among(token, "; | & ( ) { }"):
			r.powerShellCall(words)
			words, redirect = nil, ""
			if token == ")" { // What follows is an operator, or more arguments of an outer command.
				words = []value{known(afterGroup)}
			}
		case powerShellRedirect().MatchString(token):
			redirect = token
		case redirect != "":
			if !strings.EqualFold(token, "$null") {
				r.write(Write{Kind: lo.Ternary(strings.HasSuffix(redirect, ">>"), Append, Replace)}, powerShellWord(token))
			}
			redirect = ""
		case strings.HasPrefix(token, "$") && len(words) == 0:
			r.Opaque = r.Opaque || strings.Contains(token, ".") && !strings.HasPrefix(token, "$_") // It may call a method.
			words = append(words, known(afterGroup))
		case token == "=" && len(words) == 1:
			words = nil
		default:
			words = append(words, powerShellWord(token))
		}
	}
	for i := range r.Writes {
		r.Writes[i].Text, r.Writes[i].Foreseen = "", false
	}
	r.Named, r.Dirs = lo.Uniq(r.Named), lo.Uniq(r.Dirs)
	return r.Command
}

// afterGroup stands in the place of a command, in a statement that is a mere expression.
const afterGroup = "write-output"

const powerShellQuoted = `'(?:[^']|'')*'|"(?:[^"\x60]|\x60.|"")*"`

var (
	powerShellToken = lazy.Regexp(`(?s)<#.*?#>|#[^\n]*|@'.*?\n'@|@".*?\n"@|\x60\r?\n|[1-6*]?>(?:>|&1)?|[;|&(){}\n,]|` +
		`(?:` + powerShellQuoted + `|\x60.|[^\s;|&(){},>'"\x60])+`)
	powerShellRedirect = lazy.Regexp(`^[1-6*]?>>?$`)
	powerShellPart     = lazy.Regexp(`(?s)` + powerShellQuoted + `|[^'"]+`)
)

// powerShellWord takes the quotes off a word, and a backslash for a slash. Cmdlets match a pattern even in quotes.
func powerShellWord(token string) value {
	var text strings.Builder
	for _, part := range powerShellPart().FindAllString(token, -1) {
		quote := lo.Ternary(strings.ContainsAny(part[:1], `'"`), part[:1], "")
		if quote != "'" && strings.ContainsAny(part, "$`") || quote == "" && part[0] == '@' {
			return value{}
		}
		text.WriteString(strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(part, quote), quote), quote+quote, quote))
	}
	v := known(strings.ReplaceAll(text.String(), `\`, "/"))
	v.place = v.text == "~" || strings.HasPrefix(v.text, "~/") || strings.HasPrefix(lo.Substring(v.text, 1, 2), ":/")
	if strings.ContainsAny(v.text, "*?") {
		v.glob, v.pattern = true, escape(v.text, "[]{}")
	}
	return v
}

// harmlessCmdlets change no file, and nor do those whose verb is among harmlessVerbs.
const (
	harmlessCmdlets = "cat type gc dir ls gci gi sls echo select where ? % foreach sort measure if else elseif out-null out-string out-host foreach-object"
	harmlessVerbs   = "get select where sort measure format write test resolve join split compare group convertto convertfrom"
)

func (r *reader) powerShellCall(words []value) {
	if len(words) == 0 {
		return
	}
	r.name(words[1:]...)
	name := strings.TrimSuffix(strings.ToLower(words[0].text), ".exe")
	verb, _, isCmdlet := strings.Cut(name, "-")
	p := powerShellParameters(words[1:])
	switch {
	case among(name, harmlessCmdlets) || isCmdlet && among(verb, harmlessVerbs) || p.has("whatif"):
	case among(name, "set-location cd sl chdir push-location pushd"):
		r.enter(lo.FirstOrEmpty(p.paths))
	case among(name, "set-content out-file tee-object tee clear-content clc"):
		r.write(Write{Kind: lo.Ternary(p.has("append"), Append, Replace)}, p.targets()...)
	case among(name, "add-content ac"):
		r.write(Write{Kind: Append}, p.targets()...)
	case among(name, "new-item ni"):
		if !p.has("name") && !strings.EqualFold(lo.FirstOrEmpty(p.values("itemtype type")).text, "directory") {
			r.write(Write{Kind: Replace}, p.targets()...)
		}
		r.Opaque = r.Opaque || p.has("name")
	case among(name, "remove-item rm ri del erase rd rmdir"):
		r.write(Write{Kind: Delete, Recursive: p.has("recurse r")}, p.targets()...)
	case among(name, "copy-item cp copy cpi move-item mv move mi"):
		kind := lo.Ternary(name[0] == 'c', Copy, Move)
		r.transfer(kind, append(append([]value{known(lo.Ternary(p.has("recurse r"), "-r", "-f")), known("--")}, p.targets()...), p.second("destination")))
	case among(name, "rename-item ren rni"):
		from, to := p.targets()[0], p.second("newname")
		r.transfer(Move, []value{known("--"), from, lo.Ternary(from.known && to.known, known(path.Join(path.Dir(from.text), to.text)), value{})})
	case words[0].known && !strings.ContainsAny(words[0].text, " \n"):
		r.call(append([]value{known(name)}, words[1:]...), value{})
	}
}

// parameters are the arguments of a cmdlet, by their names in lower case.
type parameters struct {
	arguments
	paths []value
}

const (
	powerShellPaths    = "path literalpath filepath"
	powerShellSwitches = "append force recurse r nonewline noclobber passthru whatif confirm verbose raw"
)

func powerShellParameters(words []value) parameters {
	p := parameters{arguments: arguments{options: map[string][]value{}}}
	for len(words) > 0 {
		name := ""
		if words[0].known && strings.HasPrefix(words[0].text, "-") {
			name, _, _ = strings.Cut(strings.ToLower(words[0].text[1:]), ":")
			if words = words[1:]; among(name, powerShellSwitches) || len(words) == 0 {
				p.options[name] = []value{known("")}
				continue
			}
		}
		list := []value{words[0]}
		for words = words[1:]; len(words) > 1 && words[0].text == ","; words = words[2:] {
			list = append(list, words[1])
		}
		switch {
		case among(name, powerShellPaths):
			p.operands, p.paths = append(p.paths, p.operands...), list
		case name != "":
			p.options[name] = list
		case p.paths == nil:
			p.paths = list
		default:
			p.operands = append(p.operands, list...)
		}
	}
	return p
}

// targets are unknown if they come through the pipeline.
func (p parameters) targets() []value { return lo.CoalesceSliceOrEmpty(p.paths, []value{{}}) }

// second is the parameter that follows the path, unless it is named.
func (p parameters) second(name string) value {
	return lo.FirstOrEmpty(append(p.values(name), p.operands...))
}
