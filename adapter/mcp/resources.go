package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/internal/toolcall"
	"github.com/charter/charter/adapter/tools"
)

const (
	documentPrefix = "charter://documents/"
	morePrefix     = "charter://more/"
	// cacheScope keeps results out of shared caches, where a read would go unrecorded.
	cacheScope = "private"
)

func documentURI(id string) string { return documentPrefix + (&url.URL{Path: id}).EscapedPath() }

// parseURI returns the document that a URI names, and the target with its span.
func parseURI(uri string) (id, target string, err error) {
	u, err := url.Parse(uri)
	if err != nil || !strings.HasPrefix(uri, documentPrefix) || u.RawQuery != "" {
		return "", "", fmt.Errorf("%w: %.200q is not the URI of a document; that is %sID, with the id percent-encoded", charter.ErrInvalid, uri, documentPrefix)
	}
	if id, err = charter.CleanID(strings.TrimPrefix(u.Path, "/")); u.Fragment != "" {
		return id, id + "#" + u.Fragment, err
	}
	return id, id, err
}

func (c *connection) addResources(s *sdk.Server) {
	s.AddResourceTemplate(&sdk.ResourceTemplate{
		Name: "document", URITemplate: documentPrefix + "{+target}",
		Description: "A document (api.md), one of its sections (api.md#Auth) or a declaration (auth.go#Renew). The read is recorded, and your work relies on it from then on.",
	}, c.resourceHandler(c.readDocument))
	s.AddResourceTemplate(&sdk.ResourceTemplate{
		Name: "more", URITemplate: morePrefix + "{reply}",
		Description: "The next part of a text that was too long for one read. The previous part names it.",
	}, c.resourceHandler(c.readMore))

	// The SDK lists only resources that were added one by one.
	s.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if list, ok := req.(*sdk.ListResourcesRequest); ok {
				return c.listResources(ctx, lo.FromPtr(list.Params).Cursor)
			}
			return next(ctx, method, req)
		}
	})
}

func (c *connection) listResources(ctx context.Context, cursor string) (sdk.Result, error) {
	docs, next, err := toolcall.ListPage(ctx, c.charter, "", cursor)
	if err != nil {
		return nil, protocolError(err)
	}
	resources := lo.Map(docs, func(d charter.Document, _ int) *sdk.Resource {
		return &sdk.Resource{URI: documentURI(d.ID), Name: d.ID, Description: toolcall.Describe(d), Size: int64(d.Size)}
	})
	return &sdk.ListResourcesResult{Resources: resources, NextCursor: next, Cacheable: sdk.Cacheable{CacheScope: cacheScope}}, nil
}

func (c *connection) readDocument(ctx context.Context, uri string) (*reply, error) {
	_, target, err := parseURI(uri)
	if err != nil {
		return nil, err
	}
	if _, err := c.ensureRun(ctx); err != nil {
		return nil, err
	}
	var p charter.Packet
	_, err = c.run.Pull(ctx, charter.Lookup{Target: target}, keeping(0, &p))
	return &reply{Result: tools.Result{Text: p.Text, Packet: &p}}, err
}

func (c *connection) readMore(_ context.Context, uri string) (*reply, error) {
	number, err := strconv.Atoi(strings.TrimPrefix(uri, morePrefix))
	if err != nil {
		return nil, sdk.ResourceNotFoundError(uri)
	}
	return c.unfinishedReply(number)
}

// resourceHandler never carries the run's first packet: a client may read a
// resource for itself, and show the model none of it.
func (c *connection) resourceHandler(read func(ctx context.Context, uri string) (*reply, error)) sdk.ResourceHandler {
	return func(ctx context.Context, req *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		contents := &sdk.ResourceContents{URI: req.Params.URI, MIMEType: "text/plain"}
		var readErr error
		p, err := c.take(ctx, req, func(*call) page {
			var r *reply
			if r, readErr = read(ctx, req.Params.URI); readErr != nil {
				return page{}
			}
			if r.Packet != nil {
				contents.Meta = sdk.Meta{"charter/documentVersions": r.Packet.Manifest.DocumentVersions}
			}
			return c.nextPage(r, c.opts.MaxResultBytes, func(number int) string { return "read the resource " + morePrefix + strconv.Itoa(number) })
		})
		if err := errors.Join(err, readErr); err != nil {
			return nil, protocolError(err)
		}
		if contents.Text = p.text; p.text == "" {
			contents.Blob = []byte{} // The SDK omits an empty text, and clients demand one of the two.
		}
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{contents}}, nil
	}
}

func protocolError(err error) error {
	if errors.Is(err, charter.ErrInvalid) || errors.Is(err, charter.ErrNotFound) {
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
	}
	return err
}
