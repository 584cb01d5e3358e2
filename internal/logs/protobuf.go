package logs

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/badday/badday/internal/limits"
	"github.com/badday/badday/internal/loose"
)

// OTLP in protobuf: export requests end to end, or the Collector's records, each after its length.

const batchTag = '\n' // field 1, with a length

func isProtobuf(head []byte) bool {
	// Text may start with a blank line too, but never has the tag of a span's id.
	return len(head) > 0 && head[0] == batchTag && bytes.IndexByte(head, 0x12) >= 0
}

func isFramed(head []byte) bool {
	return len(head) > 4 && head[0] < 4 && (head[4] == batchTag || head[4] == '{' || head[4] == 0x28)
}

// splitBinary makes a record of each frame, or else of each field of a request, which is a request too.
func (in *input) splitBinary(framed bool) error {
	torn := errors.New("the OTLP is damaged or cut short, and so the rest is lost; export it again")
	var record bytes.Buffer
	for in.parse = (*decoder).addBinary; ; in.at.line++ {
		start, err := in.Peek(1 + binary.MaxVarintLen32)
		if len(start) == 0 {
			return err
		}
		size, n := binary.Uvarint(start[1:])
		switch {
		case framed && len(start) >= 4:
			size = uint64(binary.BigEndian.Uint32(start))
			_, _ = in.Discard(4)
		case !framed && start[0] == batchTag && n > 0:
			size += uint64(1 + n)
		default:
			return torn
		}
		if size > limits.RecordBytes {
			return tooLong()
		}
		record.Reset()
		if _, err := io.CopyN(&record, in, int64(size)); errors.Is(err, io.EOF) {
			return torn
		} else if err != nil {
			return err
		}
		if err := in.add(record.Bytes()); err != nil {
			return err
		}
	}
}

// addBinary reads a record, which the Collector may have compressed, and may have written as JSON.
func (d *decoder) addBinary(record string) error {
	inflated, err := inflate(strings.NewReader(record))
	if err != nil {
		return err
	}
	defer inflated.Close()
	data, err := io.ReadAll(&meter{Reader: inflated})
	if err != nil {
		return err
	} else if bytes.HasPrefix(data, []byte("{")) {
		return d.addLine(loose.View(data))
	}
	return protobufSpans(data, d.addSpan)
}

func protobufSpans(data []byte, add func(*rawSpan)) error {
	var request tracepb.TracesData // the same on the wire as an export request, without gRPC
	if err := proto.Unmarshal(data, &request); err != nil {
		return fmt.Errorf("not OTLP in protobuf: %w", err)
	}
	for _, batch := range request.ResourceSpans {
		resource := keyValues(batch.GetResource().GetAttributes())
		for _, scope := range batch.ScopeSpans {
			for _, span := range scope.Spans {
				add(protobufSpan(span, resource))
			}
		}
	}
	return nil
}

func protobufSpan(s *tracepb.Span, resource attrs) *rawSpan {
	r := &rawSpan{
		Span: Span{
			TraceID: spanID(hex.EncodeToString(s.TraceId), traceBytes, false),
			SpanID:  spanID(hex.EncodeToString(s.SpanId), spanBytes, false),
			Parent:  spanID(hex.EncodeToString(s.ParentSpanId), spanBytes, false),
			Remote:  s.Flags&remoteParent != 0,
			Start:   int64(s.StartTimeUnixNano), End: int64(s.EndTimeUnixNano),
		},
		title: s.Name, client: s.Kind == tracepb.Span_SPAN_KIND_CLIENT, attrs: keyValues(s.Attributes), resource: resource,
	}
	if s.GetStatus().GetCode() == tracepb.Status_STATUS_CODE_ERROR {
		r.Error = cmp.Or(s.Status.Message, "error")
	}
	for _, event := range s.Events {
		if event.Name == "exception" {
			r.explain(keyValues(event.Attributes))
		}
	}
	return r
}

func keyValues(pairs []*commonpb.KeyValue) attrs {
	a := make(attrs, len(pairs))
	for _, pair := range pairs {
		switch v := pair.GetValue().GetValue().(type) {
		case *commonpb.AnyValue_StringValue:
			a[pair.Key] = v.StringValue
		case *commonpb.AnyValue_IntValue:
			a[pair.Key] = strconv.FormatInt(v.IntValue, 10)
		default:
			text, _ := protojson.Marshal(pair.Value)
			a.set(pair.Key, anyValue(gjson.ParseBytes(text), 0))
		}
	}
	return a
}
