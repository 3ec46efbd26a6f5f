package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"
)

// harmless are the programs that change no file's text, whatever their arguments.
const harmless = `ls head tail grep egrep fgrep rg ag ack nl cut tac rev tr wc diff cmp comm paste join column fold fmt expand jq
	less more bat od hexdump strings file stat du df basename dirname realpath readlink pwd which whereis type whoami id hostname
	uname date sleep seq expr printenv ps pgrep nproc test [ set shopt exit return break continue wait mkdir rmdir chmod
	md5sum sha1sum sha256sum sha512sum shasum cksum Get-Content Get-ChildItem Select-String`

// systemDirs hold the usual programs. Elsewhere a file of the same name may be anything.
const systemDirs = "/bin/ /usr/bin/ /usr/local/bin/ /opt/homebrew/bin/"

// call follows a simple command, and returns what it prints.
func (r *reader) call(words []value, input value) value {
	program, args := shift(words)
	dir, name := path.Split(program.text)
	switch {
	case !r.spend(len(words)):
	case name == "charter":
		r.charter(args)
	case name == "" || dir != "" && !among(dir, systemDirs):
		r.Opaque = true
	case among(name, harmless):
	case len(args) == 1 && (among(args[0].text, "--version --help") || args[0].text == "-v" && among(name, "make node npm ruby perl")):
	default:
		return r.program(name, args, input)
	}
	return value{}
}

func (r *reader) program(name string, args []value, input value) value {
	switch name {
	case ":", "true", "false":
		return known("")
	case "echo":
		return r.echo(args)
	case "printf":
		return r.printf(args)
	case "cat":
		if len(args) == 0 || len(args) == 1 && args[0].text == "-" {
			return input
		}
	case "tee":
		a := usage{}.parse(args)
		r.write(Write{Kind: lo.Ternary(a.has("a append"), Append, Replace), Text: input.text, Foreseen: input.known}, a.operands...)
		return input
	case "touch":
		r.write(Write{Kind: Append, Foreseen: true}, usage{valued: "d t r date reference"}.parse(args).operands...)
	case "cd", "pushd":
		r.enter(lo.FirstOr(usage{}.parse(args).operands, r.variable("HOME")))
		return value{known: name == "cd"}
	case "popd":
		r.enter(value{})
	case "read", "unset", "mapfile", "readarray":
		for _, arg := range args {
			delete(r.variables, arg.text)
		}
	case "cp":
		r.transfer(Copy, args)
	case "mv":
		r.transfer(Move, args)
	case "rm", "unlink":
		r.remove(usage{}.parse(args))
	case "sed", "gsed":
		r.sed(args)
	case "perl":
		r.perl(args)
	case "git":
		r.subshell(func() value { r.git(args); return value{} })
	case "find":
		r.find(args)
	case "xargs":
		a := usage{valued: "I n P d L s E a max-args max-procs delimiter arg-file", attached: "i", ordered: true}.parse(args)
		r.each(append(a.operands, value{}), lo.CoalesceOrEmpty(lo.FirstOrEmpty(a.values("I i replace")).text, "{}"))
	case "sh", "bash", "zsh", "dash":
		return r.shell(args, input)
	case "env", "sudo", "time", "timeout", "nice", "nohup", "exec", "stdbuf":
		return r.subshell(func() value { return r.wrapper(name, args, input) })
	case "command", "builtin":
		return r.wrapper(name, args, input)
	default:
		r.Opaque = r.Opaque || !readsOnly(name, args)
	}
	return value{}
}

// readsOnly knows the programs that write only when they are asked to.
func readsOnly(name string, args []value) bool {
	a := usage{}.parse(args)
	first := lo.FirstOrEmpty(a.operands).text
	switch name {
	case "awk", "gawk", "mawk":
		a = usage{valued: "F v", ordered: true}.parse(args)
		script := lo.FirstOrEmpty(a.operands)
		return !a.has("f i e E file include") && script.known && !awkWrites(script.text)
	case "sort", "tree", "base64":
		return !a.has("o output")
	case "uniq", "xxd":
		return len(usage{valued: "f s w l"}.parse(args).operands) < 2
	case "yq":
		return !a.has("i s inplace in-place split-exp")
	case "fd":
		return !a.has("x X exec exec-batch")
	case "gofmt":
		return !a.has("w")
	case "go":
		return among(first, "version doc list vet env") && !slices.Contains(texts(args), "-fix")
	}
	return false
}

func (r *reader) transfer(kind Kind, args []value) {
	a := usage{valued: "t S target-directory suffix"}.parse(args)
	sources, folders := a.operands, a.values("t target-directory")
	target := lo.LastOrEmpty(folders)
	if len(folders) == 0 {
		sources, target = lo.DropRight(sources, 1), lo.LastOrEmpty(sources)
	}
	if len(sources) == 0 || a.has("parents") {
		r.Opaque = true
		return
	}
	w := Write{Kind: kind, Recursive: kind == Copy && a.has("r R a recursive archive")}
	w.Into = len(folders) > 0 || len(sources) > 1 || strings.HasSuffix(target.text, "/")
	for _, source := range sources {
		var ok bool
		// A source such as "dir/." stands for what the folder holds.
		if w.From, ok = r.resolve(source); ok && path.Base(source.text) != "." {
			r.write(w, target)
		} else {
			r.Opaque = true
		}
	}
}

func (r *reader) remove(a arguments) {
	r.write(Write{Kind: Delete, Recursive: a.has("r R recursive")}, a.operands...)
}

func (r *reader) find(args []value) {
	for len(args) > 0 {
		var arg value
		switch arg, args = shift(args); {
		case among(arg.text, "-delete -fprint -fprint0 -fprintf -fls"):
			r.Opaque = true
		case among(arg.text, "-exec -execdir -ok -okdir"):
			end := slices.IndexFunc(args, func(v value) bool { return v.text == ";" || v.text == "+" })
			if end < 0 {
				end = len(args)
			}
			r.subshell(func() value {
				if strings.HasSuffix(arg.text, "dir") {
					r.enter(value{})
				}
				r.each(args[:end], "{}")
				return value{}
			})
			args = args[end:]
		}
	}
}

// each follows a command that is run for files which take the place of a mark.
func (r *reader) each(command []value, mark string) {
	if len(command) == 1 && !command[0].known { // xargs alone prints them.
		return
	}
	r.call(lo.Map(command, func(v value, _ int) value { return lo.Ternary(strings.Contains(v.text, mark), value{}, v) }), value{})
}

func (r *reader) shell(args []value, input value) value {
	a := usage{valued: "o O", ordered: true}.parse(args)
	script := input
	if a.has("c") {
		script = lo.FirstOrEmpty(a.operands)
	} else {
		input = value{}
	}
	if !script.exact() || !a.has("c") && len(a.operands) > 0 {
		return r.opaque()
	}
	return r.subshell(func() value {
		clear(r.variables)
		return r.script(script.text, input)
	})
}

// wrapper follows a program that runs the command among its arguments.
func (r *reader) wrapper(name string, args []value, input value) value {
	valued := map[string]string{
		"env": "u C S unset chdir", "sudo": "u g p D user group chdir", "time": "f o format output",
		"timeout": "s k signal kill-after", "nice": "n adjustment", "exec": "a", "stdbuf": "i o e",
	}
	a := usage{valued: valued[name], ordered: true}.parse(args)
	command := lo.DropWhile(a.operands, func(v value) bool { return strings.Contains(v.text, "=") })
	if name == "timeout" {
		_, command = shift(command)
	}
	switch {
	case name == "env" && a.has("S split-string"), name == "time" && a.has("o output"), name == "sudo" && a.has("e i"):
		return r.opaque()
	case len(command) == 0 || name == "command" && a.has("v V"):
		return value{}
	}
	for _, dir := range a.values(lo.Ternary(name == "env", "C chdir", "D chdir")) {
		r.enter(dir)
	}
	return r.call(command, input)
}
