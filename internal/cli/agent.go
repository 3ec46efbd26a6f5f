package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/managed"
)

type modelOpener = func(managed.Endpoint) (managed.Model, error)

// AgentMain is [Main] for the program charter-agent, whose arguments are those
// of "charter agent".
func AgentMain(openModel modelOpener) int {
	return (&app{openModel: openModel}).main(append([]string{"agent"}, os.Args[1:]...))
}

// agentFlags are what "charter agent" was asked.
type agentFlags struct {
	request  charter.Request
	endpoint managed.Endpoint
	options  managed.Options
	resume   string
	// keyVariable names the variable that holds the key, if not the provider's.
	keyVariable string
	// resumeFlags are those that a resumed run would need again.
	resumeFlags []string
}

func (a *app) agentCommands() []*cobra.Command {
	var f agentFlags
	cmd := &cobra.Command{
		Use:   "agent NAME --model PROVIDER:MODEL",
		Short: "Have a model do a run's work, with its documents kept current",
		Long: `Start a run of the consumer NAME, and let a model work on it until it finishes.
Changes reach it before each step, and each of its edits is checked. Its task is
in its prompt documents, its work item or --task.

The key comes from ANTHROPIC_API_KEY or OPENAI_API_KEY. A server that is named
with --base-url gets none, unless --key-env says which. openai:NAME speaks the
Responses API to OpenAI itself, and Chat Completions to any other server.

Steps are shown on standard error. Ctrl-C cancels the run. After a limit, an
error or a crash it stays open, and --resume goes on with it.

This command needs the program charter-agent, beside charter or on the PATH.`,
		Example: `  charter agent planner --model "anthropic:$MODEL" --work work/login.md
  charter agent writer --model "openai:$MODEL" --base-url http://localhost:8080/v1 --task 'Summarise docs/api.md'
  charter agent planner --model "anthropic:$MODEL" --resume 3f9a`,
		Args:              cobra.MatchAll(takes("NAME"), f.check),
		ValidArgsFunction: a.completeArgs(consumerNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.openModel == nil {
				return handToAgentProgram(cmd)
			}
			f.endpoint.Key = f.key()
			model, err := a.openModel(f.endpoint)
			if err != nil {
				return usageError{err}
			}
			if f.request.Consumer = args[0]; cmd.Flags().Changed("budget") {
				f.options.Budget = f.request.Budget
			}
			f.resumeFlags = resumeFlags(cmd)
			return a.withProject(func(ctx context.Context, c *charter.Charter, _ []string) error {
				return a.runAgent(ctx, c, f, model)
			})(cmd, args)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.endpoint.Model, "model", "", "the `MODEL`: anthropic:NAME or openai:NAME")
	flags.StringVar(&f.endpoint.BaseURL, "base-url", "", "the server's `URL` (default $ANTHROPIC_BASE_URL or $OPENAI_BASE_URL, else the provider's)")
	flags.StringVar(&f.keyVariable, "key-env", "", "send the key in this environment `VARIABLE`, also to --base-url")
	flags.StringVar(&f.request.Instructions, "task", "", "give the model this `TEXT` as its instructions")
	a.requestFlags(cmd, &f.request)
	budget := flags.Lookup("budget")
	f.request.Budget, budget.DefValue = managed.DefaultBudget, fmt.Sprint(managed.DefaultBudget)
	budget.Usage = "the most `BYTES` in one request to the model; a packet gets half"
	choiceFlag(cmd, new(charter.PromptResident), "mode", "the only mode that an agent's run has", charter.PromptResident)
	flags.IntVar(&f.options.MaxSteps, "max-steps", managed.DefaultMaxSteps, "stop after `N` calls of the model")
	flags.IntVar(&f.options.MaxTokens, "max-tokens", 0, "stop once `N` tokens have gone in and out")
	flags.IntVar(&f.endpoint.MaxReplyTokens, "max-reply-tokens", 0, "cut one reply short at `N` tokens (default 64000 for anthropic, else the server's)")
	flags.StringVar(&f.resume, "resume", "", "go on with this `RUN`, instead of starting one")
	completeFlags(cmd, a.complete(openRuns), "resume")
	return []*cobra.Command{cmd}
}

func (f *agentFlags) check(cmd *cobra.Command, _ []string) error {
	given := cmd.Flags().Changed
	ofStart := []string{"task", "read", "write", "claim", "work", "next", "wait", "attach", "event", "lease"}
	switch i := slices.IndexFunc(ofStart, given); {
	case f.endpoint.Model == "":
		return errors.New("--model is missing; give anthropic:NAME or openai:NAME")
	case f.options.MaxSteps < 1 || f.options.MaxTokens < 0:
		return errors.New("--max-steps takes 1 or more, and --max-tokens 0 or more")
	// An unset variable must not send the documents elsewhere, or start the work anew.
	case given("base-url") && f.endpoint.BaseURL == "":
		return errors.New("--base-url is empty; give it a value, or leave it out")
	case given("key-env") && f.key() == "":
		// Its value may be the key itself, so it is not quoted.
		return errors.New("--key-env names no variable that is set; give the name of one, without a $")
	case given("resume") && f.resume == "":
		return errors.New("--resume is empty; give it a value, or leave it out")
	case given("resume") && i >= 0:
		return fmt.Errorf("--%s is for a new run, and a resumed one keeps its own; leave it out", ofStart[i])
	}
	return nil
}

func (f *agentFlags) key() string { return strings.TrimSpace(os.Getenv(f.keyVariable)) }

func resumeFlags(cmd *cobra.Command) (words []string) {
	for _, name := range []string{"model", "base-url", "key-env", "budget", "max-reply-tokens"} {
		if flag := cmd.Flags().Lookup(name); flag.Changed {
			words = append(words, "--"+name, flag.Value.String())
		}
	}
	return words
}
