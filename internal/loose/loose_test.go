package loose

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFromPython(t *testing.T) {
	require.JSONEq(t, `{"it's":"a \"None\"\n\u00a0","x":[true,false,null,null,-1e308,[1,2]]}`,
		FromPython(`{'it\'s': 'a "None"\n\xa0', "x": [True, False, None, nan, -Infinity, (1, 2)]}`))
	for _, text := range []string{"", "None", "{'a': datetime(1)}", "{'a", strings.Repeat("[", 1<<20)} {
		require.Empty(t, FromPython(text))
	}
}

func FuzzLoose(f *testing.F) {
	for _, seed := range []string{`{"a":[1.5e3,"\u00e9\n",null]}`, `{'a': (None, '\xa0')}`, "{}\x00", strings.Repeat("[", 10001) + strings.Repeat("]", 10001)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		require.Equal(t, json.Valid([]byte(text)) && !Deeper(text, 5000), Valid(text))
		if mended := FromPython(text); mended != "" {
			require.True(t, json.Valid([]byte(mended)))
		}
	})
}

func TestDeeper(t *testing.T) {
	require.False(t, Deeper(`[{"a":"\"[[[["},[],[]]`, 2))
	require.True(t, Deeper(`[{"a":[]}]`, 2))
}
