package cli

import (
	"context"
	"os/exec"
	"strings"

	"github.com/charter/charter"
	"github.com/charter/charter/adapter/receipt"
	"github.com/charter/charter/adapter/worktree"
	"github.com/charter/charter/internal/settingsfile"
)

func (a *app) examineSettings(ctx context.Context, k *checkup) {
	const subject, name, mend = "settings", charter.SettingsFileName, "Mend the file. "
	t := a.settings
	binding, err := t.follow(ctx)
	switch {
	case err != nil:
		k.add(subject, levelFault, err.Error(), mend+settingsStay)
		return
	case binding == nil && !hasSettingsFile(t.root):
		k.add(subject, levelOff, "There is no "+name+", so a clone gets no settings.", "Run 'charter install' for your coding agent.")
		return
	case binding != nil:
		k.add(subject, levelOK, "The settings are those of "+placeOf(binding)+".", "")
		if file, err := settingsfile.Parse(binding.Text); err == nil {
			ignored, _ := t.home.IgnoredAmong(ctx, binding.Home, file.Paths()) // If git fails, the look at the documents says so.
			for _, path := range ignored {
				k.add(subject, levelWarning, name+" cannot track "+path+", which git ignores.", "Take it out. 'charter init' can track it in this clone alone.")
			}
		}
	}
	if !hasSettingsFile(t.root) {
		return
	}
	text, err := worktree.ReadSettings(t.root)
	if err == nil {
		_, err = settingsfile.Parse(text)
	}
	switch {
	case err != nil:
		k.add(subject, levelWarning, "This checkout's "+name+" takes no effect, and cannot be used: "+err.Error(), mend+"Do that before it is merged.")
	case binding == nil:
		k.add(subject, levelWarning, "This checkout's "+name+" takes no effect, as the main branch has none. The store's settings are in force.", "Bring it to the main branch.")
	case text != binding.Text:
		k.add(subject, levelWarning, "This checkout's "+name+" differs, and takes no effect.", "Bring its changes to the main branch, or merge that into this one.")
	}
}

// commitsHaveReceipts looks at the latest commits of the checkout.
func commitsHaveReceipts(ctx context.Context) bool {
	messages, _ := exec.CommandContext(ctx, "git", "log", "--max-count=200", "--format=%B").Output() // With no commit there are none.
	return strings.Contains(string(messages), "\n"+receipt.Key+":")
}
