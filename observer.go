package charter

import "context"

// Observer returns the project for reading only. A call on it that would change
// anything, a cursor or a lease included, fails with [ErrInvalid]. It does not
// look at the home either, so it shows tracked files as they were last imported:
// call [Charter.Sync] on the original.
func (c *Charter) Observer() *Charter {
	return New(readOnlyStore{c.store}, &Options{Home: stillHome{}, CountTokens: c.countTokens})
}

func errObserver() error {
	return errorf(ErrInvalid, "an observer changes nothing; make this call on the project itself")
}

type readOnlyStore struct{ Store }

func (readOnlyStore) Update(context.Context, func(context.Context, Tx) error) error {
	return errObserver()
}

// A stillHome is always as it was imported.
type stillHome struct{}

func (stillHome) Look(context.Context, []Tracked, Reader, bool) ([]Import, error) { return nil, nil }

func (stillHome) Write(context.Context, []Tracked, []HomeWrite) (func(bool), error) {
	return nil, errObserver()
}
