package logs

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"

	"github.com/tidwall/gjson"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/badday/badday/internal/limits"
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

var errTornRecord = errors.New("the OTLP is damaged or cut short, and so the rest is lost; export it again")

func readRecord(in io.Reader, size uint64, err error) ([]byte, error) {
	if size > limits.LineBytes {
		return nil, tooLong()
	}
	var record []byte
	if err == nil {
		record, err = io.ReadAll(io.LimitReader(in, int64(size)))
	}
	if errors.As(err, new(refusal)) {
		return nil, err
	} else if err != nil || uint64(len(record)) < size {
		return nil, errTornRecord
	}
	return record, nil
}

func (d *decoder) readProtobuf(in *bufio.Reader) error {
	for {
		tag, err := in.ReadByte()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil || tag != batchTag {
			return d.skip(d.at, cmp.Or(err, errTornRecord))
		}
		size, err := binary.ReadUvarint(in)
		record, err := readRecord(in, size, err)
		var batch tracepb.ResourceSpans
		if err != nil || proto.Unmarshal(record, &batch) != nil {
			return d.skip(d.at, cmp.Or(err, errTornRecord))
		}
		if err := d.addSpans(protobufSpans(&batch)); err != nil {
			return err
		}
	}
}

// readFramed names each record by its number, as if it were a line.
func (d *decoder) readFramed(in *bufio.Reader) error {
	for {
		var size uint32
		err := binary.Read(in, binary.BigEndian, &size)
		if d.at++; errors.Is(err, io.EOF) {
			return nil
		}
		record, err := readRecord(in, uint64(size), err)
		if err != nil {
			return d.skip(d.at, err)
		}
		if err := d.skip(d.at, d.addFrame(record)); err != nil {
			return err
		}
	}
}

func (d *decoder) addFrame(record []byte) error {
	inflated, err := inflate(bytes.NewReader(record))
	if err != nil {
		return err
	}
	defer inflated.Close()
	if record, err = io.ReadAll(&bounded{Reader: inflated}); err != nil {
		return err
	}
	if bytes.HasPrefix(record, []byte("{")) {
		return d.addLine(view(record))
	}
	var request tracepb.TracesData
	if err := proto.Unmarshal(record, &request); err != nil {
		return fmt.Errorf("the record is not OTLP (%w); export it again", err)
	}
	return d.addSpans(protobufSpans(request.ResourceSpans...))
}

func protobufSpans(batches ...*tracepb.ResourceSpans) iter.Seq[rawSpan] {
	return func(yield func(rawSpan) bool) {
		for _, batch := range batches {
			resource := keyValues(batch.GetResource().GetAttributes())
			for _, scope := range batch.ScopeSpans {
				for _, span := range scope.Spans {
					if !yield(protobufSpan(span, resource)) {
						return
					}
				}
			}
		}
	}
}

func protobufSpan(s *tracepb.Span, resource attrs) rawSpan {
	r := rawSpan{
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
