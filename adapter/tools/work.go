package tools

import "context"

type takeArgs struct {
	Item string `json:"item,omitempty" jsonschema:"The item's document. Leave it out to get the next that is ready."`
}

func (s *Set) takeWork(ctx context.Context, call Call, args takeArgs) (Result, error) {
	id, err := s.run.TakeItem(ctx, args.Item)
	if err != nil {
		return Result{}, err
	}
	taken := "You have taken " + id + ", and it is claimed for you."
	if s.opts.Style == Push {
		return say("%s Its text reaches you before your next step.", taken), nil
	}
	if r, err := s.refresh(ctx, call, refreshArgs{}); err == nil && r.Packet != nil {
		return carrying(*r.Packet, taken), nil
	}
	// The item is the run's by now, whatever became of its text.
	return say("%s If you lack its text, call refresh {}.", taken), nil
}
