package httpapi

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi/internal/wire"
)

const bearerScheme = "bearer"

func config() huma.Config {
	return huma.Config{
		OpenAPI: &huma.OpenAPI{
			Info: &huma.Info{
				Title: "Charter", Version: "1",
				Description: "Versioned documents, context packets with manifests, and a freshness check at every write.",
			},
			// Relative to the description, and so right under any prefix.
			Servers: []*huma.Server{{URL: "."}},
			Components: &huma.Components{SecuritySchemes: map[string]*huma.SecurityScheme{bearerScheme: {
				Type: "http", Scheme: "bearer",
				Description: "Each operation lists the roles that may call it. A consumer's token reaches only that consumer and its runs.",
			}}},
		},
		Formats:      map[string]huma.Format{"application/json": huma.DefaultJSONFormat, "json": huma.DefaultJSONFormat},
		Transformers: []huma.Transformer{restateValidation},
		// A misspelt parameter would otherwise be a silent default.
		RejectUnknownQueryParameters: true,
	}
}

// addDescription must follow all other routes.
func (h *Handler) addDescription() {
	delete(h.api.OpenAPI().Components.Schemas.Map(), "ErrorModel") // Replies hold a problem instead.
	description := lo.Must(json.Marshal(h.api.OpenAPI()))
	h.api.Adapter().Handle(&huma.Operation{Method: http.MethodGet, Path: "/openapi.json"}, func(ctx huma.Context) {
		ctx.SetHeader("Content-Type", "application/json")
		_, _ = ctx.BodyWriter().Write(description) // An error means that the client has gone.
	})
}

// A route declares one operation, both for the description and for the gate.
type route struct {
	id string
	// pattern is a method and a path. A final {document} or {scope} may hold slashes.
	pattern string
	who     audience
	summary string
	// status is that of success, if not 200 or 204.
	status int
	// carriesText raises the limit on the body, so that documents fit.
	carriesText bool
}

func (h *Handler) operation(rt route) huma.Operation {
	method, path, _ := strings.Cut(rt.pattern, " ")
	failure := content[problem](h, problemMediaType)
	return huma.Operation{
		OperationID: rt.id, Method: method, Path: path, Summary: rt.summary, DefaultStatus: rt.status,
		Security: rt.who.security(),
		Responses: map[string]*huma.Response{
			"4XX": {Description: "Nothing was applied. A refusal is a 409 with the verdict as its freshness.", Content: failure},
			"5XX": {Description: "The server failed. The detail says whether to try again.", Content: failure},
		},
		MaxBodyBytes:    lo.Ternary[int64](rt.carriesText, maxTextBody, maxBody),
		BodyReadTimeout: -1, // The gate has read it.
	}
}

// content describes a reply that holds a T.
func content[T any](h *Handler, mediaType string) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{mediaType: {Schema: h.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")}}
}

// The shapes of requests and replies, as huma wants them.
type (
	none            struct{}
	body[T any]     struct{ Body T }
	optional[T any] struct{ Body *T }
)

// handle serves a route with fn, whose result is the body of the reply.
func handle[I, O any](h *Handler, rt route, fn func(context.Context, *I) (O, error)) {
	register(h, h.operation(rt), fn)
}

// handleRun is handle for a route below /runs/{run}.
func handleRun[I, O any](h *Handler, rt route, fn func(context.Context, *charter.Run, *I) (O, error)) {
	op := h.operation(rt)
	op.Parameters = []*huma.Param{{Name: "run", In: "path", Required: true, Description: "The run's requestId.", Schema: &huma.Schema{Type: huma.TypeString}}, {
		Name: wire.RunnerHeader, In: "header", Schema: &huma.Schema{Type: huma.TypeString},
		Description: "NAME@STEP tells apart runners that share a token. STEP is the run's last delivery from before this one picked it up.",
	}}
	register(h, op, func(ctx context.Context, in *I) (O, error) { return fn(ctx, callerOf(ctx).run, in) })
}

func register[I, O any](h *Handler, op huma.Operation, fn func(context.Context, *I) (O, error)) {
	call := func(ctx context.Context, in *I) (*body[O], error) {
		limited, cancel := context.WithTimeout(ctx, h.timeout)
		defer cancel()
		out, err := fn(limited, in)
		if err != nil {
			return nil, h.problemOf(ctx, err)
		}
		return &body[O]{out}, nil
	}
	if _, empty := any(new(O)).(*none); !empty {
		huma.Register(h.api, op, call)
		return
	}
	huma.Register(h.api, op, func(ctx context.Context, in *I) (*none, error) {
		_, err := call(ctx, in)
		return nil, err
	})
}

// A router is the [huma.Adapter] that puts every operation behind the gate.
type router struct{ *Handler }

func (r router) Handle(op *huma.Operation, serve func(huma.Context)) {
	r.mux.Handle(op.Method+" "+strings.NewReplacer("{document}", "{document...}", "{scope}", "{scope...}").Replace(op.Path), endpoint{r.Handler, op, serve})
}

// An endpoint is an operation in the mux.
type endpoint struct {
	h     *Handler
	op    *huma.Operation
	serve func(huma.Context)
}

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	admitted, err := e.h.admit(e.op, w, r)
	if err != nil {
		e.h.turnAway(w, r, err)
		return
	}
	e.h.limitReply(w)
	e.serve(humago.NewContext(e.op, admitted, w))
}
