package charter

import "context"

// Observer returns the project for reading only. A call on it that would change
// anything, a cursor or a lease included, fails with [ErrInvalid]. It imports
// nothing either, so it shows tracked files as [Charter.Sync] on the original
// last found them.
func (c *Charter) Observer() *Charter {
	opts := Options{CountTokens: c.countTokens}
	if c.home != nil {
		opts.Home = stillHome{c.home}
	}
	return New(readOnlyStore{c.store}, &opts)
}

type readOnlyStore struct{ Store }

func (readOnlyStore) Update(context.Context, func(context.Context, Tx) error) error {
	return errorf(ErrInvalid, "an observer changes nothing; make this call on the project itself")
}

// A stillHome is always as it was imported.
type stillHome struct{ Home }

func (stillHome) Look(context.Context, []Tracked, Reader, bool) (Survey, error) { return Survey{}, nil }
