package models_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	openaioption "github.com/openai/openai-go/v3/option"
	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/managed"
	"github.com/charter/charter/adapter/managed/anthropic"
	"github.com/charter/charter/adapter/managed/models"
	"github.com/charter/charter/adapter/managed/openai"
	"github.com/charter/charter/internal/testkit/chartertest"
	"github.com/charter/charter/internal/testkit/modeltest"
)

type (
	request  = modeltest.Request
	response = modeltest.Response
)

const (
	planTokens   = `{"writes":[{"target":"plan.md","text":"Build tokens.\n","base":0}]}`
	planPasskeys = `{"writes":[{"target":"plan.md","text":"Build passkeys.\n","base":0}]}`
)

// openAIItself is the provider openai with no base URL.
const openAIItself = "responses"

var finish = modeltest.Calling("finish", `{"summary":"Planned."}`).Turn

// A project has a planner, which must follow rules.md and is told of api.md.
type project struct {
	t        *testing.T
	c        *charter.Charter
	provider string
}

func eachProvider(t *testing.T, test func(*testing.T, project)) {
	t.Parallel()
	for _, provider := range []string{"anthropic", "openai", openAIItself} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			test(t, newProject(t, provider))
		})
	}
}

func newProject(t *testing.T, provider string) project {
	p := project{t, charter.New(chartertest.SQLite(t), nil), provider}
	p.put("rules.md", "Sign in with tokens.\n")
	p.put("api.md", "Pages hold 50.\n")
	require.NoError(t, p.c.Require(t.Context(), "rules.md"))
	lo.Must(p.c.Subscribe(t.Context(), charter.Subscription{ConsumerID: "planner", DocumentSelector: "api.md"}))
	return p
}

func (p project) put(id, text string) {
	_, err := p.c.Put(p.t.Context(), charter.Edit{DocumentID: id, Text: text, Force: true, Actor: "editor"})
	assert.NoError(p.t, err)
}

func (p project) model(server *modeltest.Server) managed.Model {
	if p.provider == openAIItself {
		return inMemory(p.provider, server)
	}
	return lo.Must(models.Open(managed.Endpoint{Model: p.provider + ":scripted", BaseURL: server.URL, Key: modeltest.Key}))
}

// inMemory is a model whose SDK dials nothing.
func inMemory(provider string, server *modeltest.Server) managed.Model {
	e := managed.Endpoint{Model: "scripted", Key: modeltest.Key, BaseURL: lo.Ternary(provider == openAIItself, "", server.URL)}
	if provider == "anthropic" {
		return lo.Must(anthropic.New(e, anthropicoption.WithHTTPClient(server.Client())))
	}
	return lo.Must(openai.New(e, openaioption.WithHTTPClient(server.Client())))
}

var greeting = managed.Prompt{Instructions: "Greet.", Resident: "Be brief.", Turns: []managed.Turn{{Texts: []string{"Begin."}}}}

func (p project) start(turns ...func(request) response) (*managed.Agent, *modeltest.Server) {
	server := modeltest.Serve(p.t, modeltest.InTurn(turns...))
	return lo.Must(managed.Start(p.t.Context(), p.c, charter.Request{Consumer: "planner"}, p.model(server), nil)), server
}

// changing is a turn during which a document changes.
func (p project) changing(id, text string, r response) func(request) response {
	return func(request) response {
		p.put(id, text)
		return r
	}
}

func (p project) requirePlan(text string) {
	p.t.Helper()
	plan, err := p.c.Get(p.t.Context(), charter.Lookup{Target: "plan.md"})
	require.NoError(p.t, err)
	require.Equal(p.t, charter.Excerpt{DocumentID: "plan.md", Version: 1, Text: text}, plan)
}

func TestAStaleWriteIsRefusedAndThenLands(t *testing.T) {
	eachProvider(t, func(t *testing.T, p project) {
		agent, server := p.start(
			p.changing("api.md", "Pages hold 20.\n", modeltest.Calling("list", "")),
			p.changing("rules.md", "Sign in with passkeys.\n", response{Text: "Planning.", Calls: []string{"edit", planTokens}}),
			modeltest.Calling("edit", planPasskeys).Turn,
			finish,
		)
		require.NoError(t, agent.Work(t.Context()))
		p.requirePlan("Build passkeys.\n")

		sent := server.Requests()
		assert.Contains(t, sent[0].System.String(), "Sign in with tokens.")
		assert.Contains(t, sent[0].Tools, `"required":["target"]`)
		assert.Contains(t, sent[1].Latest.String(), "Pages hold 20.", "a change is in the very next request")
		assert.Equal(t, sent[0].System, sent[1].System, "and leaves the cached part alone")

		assert.Contains(t, sent[2].System.String(), "Sign in with passkeys.")
		assert.NotContains(t, sent[2].System.String(), "tokens", "the old text has left the resident prompt")
		assert.Regexp(t, `(?s)^Refused \(refresh-required\).*-Sign in with tokens.*\+Sign in with passkeys`, sent[2].Latest.String())

		statuses := lo.Map(lo.Must(agent.Verdicts(t.Context())), func(v charter.Verdict, _ int) charter.Status { return v.Freshness.Status })
		assert.Equal(t, []charter.Status{charter.RefreshRequired, charter.Fresh, charter.Fresh}, statuses)
		_, used := agent.Used()
		assert.Equal(t, managed.Usage{Input: lo.SumBy(sent, request.Tokens), Cached: 4 * modeltest.CachedTokens, Output: 4 * modeltest.OutputTokens}, used)
	})
}

func TestTheSDKRetries(t *testing.T) {
	eachProvider(t, func(t *testing.T, p project) {
		agent, server := p.start(
			p.changing("api.md", "Pages hold 20.\n", modeltest.Calling("list", "{}")),
			response{Status: http.StatusTooManyRequests}.Turn, response{Status: http.StatusInternalServerError}.Turn,
			modeltest.Calling("edit", planTokens).Turn, finish,
		)
		require.NoError(t, agent.Work(t.Context()))
		p.requirePlan("Build tokens.\n")
		sent := server.Requests()
		assert.Equal(t, sent[1].Body, sent[3].Body)
		assert.Contains(t, sent[3].Latest.String(), "Pages hold 20.")
	})
}

func TestAnOutageLosesNothing(t *testing.T) {
	eachProvider(t, func(t *testing.T, p project) {
		down := response{Status: http.StatusServiceUnavailable}.Turn
		agent, server := p.start(
			p.changing("rules.md", "Sign in with passkeys.\n", modeltest.Calling("read", `{"target":"api.md"}`)),
			down, down, down, modeltest.Calling("edit", planPasskeys).Turn, finish,
		)
		err := agent.Work(t.Context())
		require.ErrorContains(t, err, "scripted fault for [key]")
		assert.Equal(t, 1, lo.Must(agent.Explain(t.Context())).Knows["rules.md"], "what was not answered is not seen")

		require.NoError(t, agent.Work(t.Context()))
		p.requirePlan("Build passkeys.\n")
		again := server.Requests()[4]
		assert.Contains(t, again.System.String(), "passkeys")
		assert.Regexp(t, `(?s)^api.md, version 1. All.*rules.md changed`, again.Latest.String())
	})
}

func TestAReplyThatIsCutShortIsNoWrite(t *testing.T) {
	eachProvider(t, func(t *testing.T, p project) {
		var turns []func(request) response
		for _, end := range []modeltest.End{modeltest.OutOfTokens, modeltest.Closed, modeltest.Dropped} {
			// The call itself is whole.
			turns = append(turns, response{Calls: []string{"edit", planTokens}, End: end}.Turn, modeltest.Calling("list", "{}").Turn)
		}
		turns[1] = p.changing("api.md", "Pages hold 20.\n", modeltest.Calling("list", "{}"))
		agent, server := p.start(append(turns, modeltest.Calling("edit", planPasskeys).Turn, finish)...)
		require.NoError(t, agent.Work(t.Context()))
		p.requirePlan("Build passkeys.\n")

		sent := server.Requests()
		for _, n := range []int{1, 3, 5} {
			assert.Contains(t, sent[n].Latest.String(), "cut short")
		}
		assert.Contains(t, sent[3].Latest.String(), "Pages hold 20.", "the news outlives the broken reply")
	})
}

func TestBrokenArgumentsAreNoCall(t *testing.T) {
	eachProvider(t, func(t *testing.T, p project) {
		server := modeltest.Serve(t, modeltest.InTurn(
			modeltest.Calling("edit", planTokens[:45]).Turn, modeltest.Calling("deploy", `{"dryRun":tr`).Turn,
			modeltest.Calling("edit", "["+planTokens+"]").Turn, modeltest.Calling("edit", planPasskeys).Turn, finish,
		))
		deploy := managed.NewTool("deploy", "Deploy.", func(context.Context, managed.Origin, struct {
			DryRun bool `json:"dryRun,omitempty"`
		}) (string, error) {
			t.Error("the tool was called")
			return "", nil
		})
		agent := lo.Must(managed.Start(t.Context(), p.c, charter.Request{Consumer: "planner"}, p.model(server), &managed.Options{Tools: []managed.Tool{deploy}}))
		require.NoError(t, agent.Work(t.Context()))
		p.requirePlan("Build passkeys.\n")
		for _, r := range server.Requests()[1:4] {
			assert.Contains(t, r.Latest.String(), "are wrong")
		}
	})
}

func TestAModelMustBeNamed(t *testing.T) {
	server := modeltest.Serve(t, modeltest.InTurn())
	for _, name := range []string{"", "scripted", "openai:", "other:scripted"} {
		_, err := models.Open(managed.Endpoint{Model: name, BaseURL: server.URL, Key: modeltest.Key})
		assert.ErrorIs(t, err, charter.ErrInvalid, name)
	}
}

func TestAWebPageIsNoReply(t *testing.T) {
	eachProvider(t, func(t *testing.T, p project) {
		agent, _ := p.start(response{End: modeltest.NoStream}.Turn)
		require.ErrorContains(t, agent.Work(t.Context()), "check the base URL")
		assert.Empty(t, lo.Must(agent.Explain(t.Context())).Knows)
	})
}

func TestAKeyGoesOnlyWhereItWasMeantTo(t *testing.T) {
	for _, provider := range []string{"anthropic", "openai"} {
		server := modeltest.Serve(t, func(int, request) response { return response{Text: "Hello."} })
		t.Setenv(strings.ToUpper(provider)+"_API_KEY", "dummy-of-the-provider")
		t.Setenv(strings.ToUpper(provider)+"_BASE_URL", server.URL)
		for want, e := range map[string]managed.Endpoint{
			"dummy-of-the-provider": {},
			"":                      {BaseURL: server.URL},
			"dummy-of-the-gateway":  {BaseURL: server.URL, Key: "dummy-of-the-gateway"},
		} {
			e.Model = provider + ":scripted"
			_, err := lo.Must(models.Open(e)).Reply(t.Context(), greeting)
			require.NoError(t, err)
			assert.Equal(t, want, lo.LastOrEmpty(server.Requests()).Key, provider)
		}
	}
}
