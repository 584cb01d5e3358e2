package setting

import "github.com/tidwall/gjson"

// HideCredentials gives JSON without the strings that stand under a
// credential's name, for payloads that no run has seen. It does not change its argument.
func HideCredentials(doc []byte) []byte { return CredentialsIn(doc).Redact(doc) }

// CredentialsIn gives the strings that stand under a credential's name in any of these JSON documents.
func CredentialsIn(docs ...[]byte) *Secrets {
	const deepest = 20
	var found Secrets
	var search func(v gjson.Result, depth int)
	search = func(v gjson.Result, depth int) {
		if v.Type != gjson.JSON || depth > deepest {
			return
		}
		for name, value := range v.All() {
			if value.Type == gjson.String && IsCredential(name.Str) {
				found.Add(value.Str)
			}
			search(value, depth+1)
		}
	}
	for _, doc := range docs {
		search(gjson.ParseBytes(doc), 0)
	}
	return &found
}
