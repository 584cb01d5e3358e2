package results

import (
	"regexp"
	"slices"
	"strings"
)

// GuessRole goes by the first verb in the name of a tool that nothing declares.
// It gives no role if it knows none of the words.
func GuessRole(tool string) Role {
	reads := strings.Fields("get list find search query read fetch lookup look check show view describe")
	writes := strings.Fields("create send post add insert update delete remove write submit file book reserve pay charge refund transfer cancel issue place")
	for _, word := range regexp.MustCompile(`[A-Z]*[a-z]+|[A-Z]+`).FindAllString(tool, -1) {
		if word = strings.ToLower(word); slices.Contains(reads, word) {
			return Read
		} else if slices.Contains(writes, word) {
			return Write
		}
	}
	return ""
}
