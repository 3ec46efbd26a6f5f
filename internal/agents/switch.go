package agents

import "cmp"

// A Switch is a setting that, when true, has a program run no hook at all.
type Switch struct{ File, Name string }

// switchedOff returns the switch that keeps the program's hooks from running, if
// any. The first file that sets one decides.
func (p Program) switchedOff(root string) *Switch {
	return cmp.Or(firstSet(root, p.switches), firstSet(root, p.fileSwitches))
}

func firstSet(root string, switches []Switch) *Switch {
	for _, s := range switches {
		// A file that cannot be read sets nothing.
		settings, _ := inspect(root, s.File, jsonFile{path: s.File}.parse)
		if value := settings.get(s.Name); value.exists() {
			if value.Value.Value.Kind() == 't' {
				return &s
			}
			return nil
		}
	}
	return nil
}
