package markdown

import "strings"

// blank holds the characters of a blank line.
const blank = " \t\r\n"

func isBlank(text string) bool { return strings.TrimLeft(text, blank) == "" }

func cutLeadingBlanks(text string) (blanks, rest string) {
	first := len(text) - len(strings.TrimLeft(text, blank))
	if first == len(text) {
		return text, ""
	}
	start := lineStart(text, first)
	return text[:start], text[start:]
}

func cutTrailingBlanks(text string) (content, blanks string) {
	last := len(strings.TrimRight(text, blank))
	newline := strings.IndexByte(text[last:], '\n')
	if newline < 0 {
		return text, ""
	}
	return text[:last+newline+1], text[last+newline+1:]
}

func lineStart(text string, offset int) int {
	return strings.LastIndexByte(text[:offset], '\n') + 1
}

// Terminated gives text the final newline that lets more text follow it.
func Terminated(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
