package httpapi

import (
	"context"

	"github.com/samber/lo"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/httpapi/internal/param"
)

func (h *Handler) addConsumerRoutes() {
	const one, subscriptions = " /consumers/{consumer}", " /consumers/{consumer}/subscriptions"
	handle(h, route{id: "list-consumers", pattern: "GET /consumers", who: observers, summary: "List the consumers"}, h.listConsumers)
	handle(h, route{id: "get-consumer", pattern: "GET" + one, who: anyToken, summary: "Get a consumer"}, h.getConsumer)
	handle(h, route{id: "set-consumer", pattern: "PATCH" + one, who: admins, summary: "Create a consumer, or change the fields given"}, h.setConsumer)
	handle(h, route{id: "list-subscriptions", pattern: "GET" + subscriptions, who: anyToken, summary: "List a consumer's subscriptions"}, h.listSubscriptions)
	handle(h, route{id: "subscribe", pattern: "POST" + subscriptions, who: admins, summary: "Add a subscription, or replace the one with its selector"}, h.subscribe)
	handle(h, route{id: "unsubscribe", pattern: "DELETE" + subscriptions + "/{subscription}", who: admins, summary: "Remove a subscription"}, h.unsubscribe)
}

func (h *Handler) listConsumers(ctx context.Context, in *param.Page[string]) (page[charter.Consumer], error) {
	consumers, err := h.c.Consumers(ctx)
	return pageWithin(consumers, *in, func(c charter.Consumer) string { return c.ID }), err
}

func (h *Handler) getConsumer(ctx context.Context, in *param.Consumer) (charter.Consumer, error) {
	return h.c.Consumer(ctx, in.ConsumerID)
}

type consumerChange struct {
	Prompts  *[]string    `json:"prompts,omitempty" doc:"The documents that open each of its packets."`
	MayWrite *[]string    `json:"mayWrite,omitempty" doc:"Its authority. Empty is everything but prompt and mandatory documents."`
	Policy   policyChange `json:"policy,omitzero"`
}

type consumerPatch struct {
	param.Consumer
	Body consumerChange
}

func (h *Handler) setConsumer(ctx context.Context, in *consumerPatch) (charter.Consumer, error) {
	return h.c.SetConsumer(ctx, in.ConsumerID, func(c *charter.Consumer) {
		c.Prompts, c.MayWrite = lo.FromPtrOr(in.Body.Prompts, c.Prompts), lo.FromPtrOr(in.Body.MayWrite, c.MayWrite)
		in.Body.Policy.apply(&c.Policy)
	})
}

type subscriptionsPage struct {
	param.Consumer
	param.Page[string]
}

func (h *Handler) listSubscriptions(ctx context.Context, in *subscriptionsPage) (page[charter.Subscription], error) {
	subs, err := h.c.Subscriptions(ctx, in.ConsumerID)
	return pageWithin(subs, in.Page, func(s charter.Subscription) string { return s.DocumentSelector }), err
}

type subscribeRequest struct {
	DocumentSelector  string          `json:"documentSelector" doc:"A scope, or a kind as in kind:decision."`
	EventTypes        []string        `json:"eventTypes,omitempty" doc:"Filter what is told, never what is checked. They may hold *."`
	DeliveryMode      charter.Mode    `json:"deliveryMode,omitempty" enum:"task-boundary,pull,between-step,prompt-resident"`
	Include           charter.Include `json:"include,omitempty" enum:"full,summary,none"`
	Required          bool            `json:"required,omitempty" doc:"Make the selected documents mandatory for the consumer."`
	ContextBudgetHint int             `json:"contextBudgetHint,omitempty" doc:"The most bytes that it takes of a packet."`
}

type subscriptionPost struct {
	param.Consumer
	Body subscribeRequest
}

func (h *Handler) subscribe(ctx context.Context, in *subscriptionPost) (charter.Subscription, error) {
	s := in.Body
	return h.c.Subscribe(ctx, charter.Subscription{
		ConsumerID: in.ConsumerID, DocumentSelector: s.DocumentSelector, EventTypes: s.EventTypes, DeliveryMode: s.DeliveryMode,
		Include: s.Include, Required: s.Required, ContextBudgetHint: s.ContextBudgetHint,
	})
}

type subscriptionPath struct {
	param.Consumer
	ID string `path:"subscription" doc:"Its id, or its selector, percent-encoded."`
}

func (h *Handler) unsubscribe(ctx context.Context, in *subscriptionPath) (charter.Subscription, error) {
	return h.c.Unsubscribe(ctx, in.ConsumerID, in.ID)
}
