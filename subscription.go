package charter

import (
	"context"

	"github.com/charter/charter/internal/core/settings"
	"github.com/charter/charter/store/record"
)

// A Subscription tells a consumer of changes to the documents that it selects.
// Whether their text goes into packets is a separate choice: see [Include].
//
// [Charter.Subscribe] needs ConsumerID and DocumentSelector. It sets ID, Since,
// Cursor and the times itself.
type Subscription = record.Subscription

// Include says how much of a subscribed document goes into a packet.
type Include = record.Include

// The kinds of inclusion.
const (
	IncludeFull    = record.IncludeFull // the default
	IncludeSummary = record.IncludeSummary
	IncludeNone    = record.IncludeNone
)

// Subscribe stores s, and creates its consumer if need be. A new subscription
// starts at the present. One with the same consumer and selector is replaced,
// and keeps its cursor.
func (c *Charter) Subscribe(ctx context.Context, s Subscription) (Subscription, error) {
	return settings.Subscribe(ctx, c.db(), s)
}

// Unsubscribe removes a consumer's subscription, named by its selector or by
// its id, which may be shortened. It returns what it removed.
func (c *Charter) Unsubscribe(ctx context.Context, consumerID, selectorOrID string) (Subscription, error) {
	return settings.Unsubscribe(ctx, c.db(), consumerID, selectorOrID)
}

// Subscriptions lists a consumer's subscriptions or, for "", everyone's.
func (c *Charter) Subscriptions(ctx context.Context, consumerID string) ([]Subscription, error) {
	return settings.Subscriptions(ctx, c.db(), consumerID)
}

// A Consumer is a role that agents take, such as "planner". Many runs of one
// consumer may be open at once.
type Consumer = record.Consumer

// SetConsumer creates or changes a consumer, and returns it. change gets the
// consumer as it is, and may be nil; it may be called more than once.
func (c *Charter) SetConsumer(ctx context.Context, id string, change func(*Consumer)) (Consumer, error) {
	return settings.SetConsumer(ctx, c.db(), id, change)
}

// Consumer returns one consumer.
func (c *Charter) Consumer(ctx context.Context, id string) (Consumer, error) {
	return settings.Consumer(ctx, c.db(), id)
}

// Consumers lists the consumers by id.
func (c *Charter) Consumers(ctx context.Context) ([]Consumer, error) {
	return settings.Consumers(ctx, c.db())
}

// Project holds what applies to all consumers.
type Project = record.Project

// SettingsFileName is the file at a checkout's root that holds the settings which a team commits.
// A run may write it only if its consumer's MayWrite names it.
const SettingsFileName = record.SettingsFileName

// A SettingsFile is one text of [SettingsFileName], and where that has its home.
type SettingsFile = record.SettingsFile

// Project returns the project's settings.
func (c *Charter) Project(ctx context.Context) (Project, error) {
	return settings.Project(ctx, c.db())
}

// Require makes a document mandatory for every run, open ones too.
func (c *Charter) Require(ctx context.Context, path string) error {
	return settings.Require(ctx, c.db(), path)
}

// Unrequire undoes [Charter.Require].
func (c *Charter) Unrequire(ctx context.Context, path string) error {
	return settings.Unrequire(ctx, c.db(), path)
}

// Policy tightens the verdicts. A run is held to its project's and its
// consumer's together.
type Policy = record.Policy

// SetPolicy changes the project's policy. change may be called more than once.
func (c *Charter) SetPolicy(ctx context.Context, change func(*Policy)) error {
	return settings.SetPolicy(ctx, c.db(), change)
}
