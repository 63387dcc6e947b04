package transfer

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"godwit/gossip"
	"godwit/internal/job"
	"godwit/internal/ledger"
	"godwit/internal/store"
	"godwit/internal/verdict"
)

// The files that Godwit adds to an output folder, in this order.
const (
	CertificateFile = "_CERTIFICATE"
	SuccessFile     = "_SUCCESS"
)

// Publication puts a verified job's output in its place.
type Publication struct {
	Host     *gossip.Host
	Volume   store.Volume
	Job      job.ID
	Evidence ledger.Evidence
	// Layout returns the job's layout blob, for the certificate.
	Layout func(job.Blob) ([]byte, error)
}

// Publish checks the evidence, fetches the output and hashes it. Nothing appears unless all of it is right.
// It fails with *Undelivered if output must be made again, and with fs.ErrExist if the place is taken.
func (p Publication) Publish(ctx context.Context) (verdict.Outcome, error) {
	testimony, err := p.Evidence.Proof.Open(p.Host.Authority)
	if err != nil {
		return verdict.Outcome{}, err
	}
	header := &testimony.Header
	outcome, err := testimony.Outcome()
	if err != nil || header.ID != p.Job {
		return outcome, errors.Join(fmt.Errorf("the ledger's evidence does not prove %s", p.Job), err)
	}
	layout, err := p.Layout(header.Layout)
	if err != nil {
		return outcome, fmt.Errorf("fetching the list of inputs: %w", err)
	}

	parent, name := cutLast(header.Output)
	stage := &staging{
		volume: p.Volume, header: header, outputs: map[job.Task][]job.Part{},
		folder: fmt.Sprintf("%s/.%.100s.godwit-%s", parent, name, rand.Text()),
	}
	defer p.Volume.RemoveAll(stage.folder) //nolint:errcheck // It is hidden, and gone already if all went well.
	files := outcome.Files()
	g := gathering{
		host: p.Host, request: piecesRequest{Job: p.Job, Files: true, Piece: everyPiece}, where: p.Evidence.Whereabouts,
		proves:  func(task job.Task, head label) bool { return job.NewTree(head.Parts).Root() == files[task] },
		newSink: func() sink { return stage },
	}
	if err := g.run(ctx, slices.SortedFunc(maps.Keys(files), job.Task.Compare)); err != nil {
		return outcome, err
	}
	certificate, err := verdict.NewCertificate(p.Evidence.Proof, layout, stage.outputs)
	if err != nil {
		return outcome, err
	}
	if err := errors.Join(stage.write(CertificateFile, bytes.NewReader(certificate)), stage.write(SuccessFile, bytes.NewReader(nil)), ctx.Err()); err != nil {
		return outcome, err
	}
	return outcome, stage.commit()
}

// cutLast is path.Split for URIs too, whose double slash the path package would clean away.
func cutLast(path string) (parent, name string) {
	at := strings.LastIndexByte(path, '/')
	return path[:max(at, 0)], path[at+1:]
}

// staging is a hidden folder beside the output.
type staging struct {
	volume store.Volume
	header *job.Header
	folder string

	mu      sync.Mutex
	outputs map[job.Task][]job.Part
}

func (s *staging) take(task job.Task, parts []job.Part, body io.Reader) error {
	for i, part := range parts {
		if !filepath.IsLocal(part.Name) || part.Name == CertificateFile || part.Name == SuccessFile {
			return fmt.Errorf("a task wrote %q, which is not a name for an output file", part.Name)
		}
		err := s.write(part.Name, part.Check(body))
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("two tasks wrote %s; give each task's files names of their own", part.Name)
		}
		if err != nil {
			// Make way for the next holder's copy.
			for _, written := range parts[:i+1] {
				err = errors.Join(err, s.volume.RemoveAll(s.folder+"/"+written.Name))
			}
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outputs[task] = parts
	return nil
}

func (s *staging) finish() error { return nil }

func (s *staging) write(name string, from io.Reader) error {
	file, err := s.volume.Create(s.folder + "/" + name)
	if err != nil {
		return err
	}
	_, err = store.Copy(file, from)
	return errors.Join(err, file.Close())
}

// commit renames the folder, so that the output appears whole. A driver's folder, if it exists, is filled file by file.
func (s *staging) commit() error {
	err := s.volume.Rename(s.folder, s.header.Output)
	if !errors.Is(err, fs.ErrExist) || !s.header.Driven {
		return err
	}
	for _, part := range append(job.AllParts(s.outputs), job.Part{Name: CertificateFile}, job.Part{Name: SuccessFile}) {
		parent, _ := cutLast(s.header.Output + "/" + part.Name)
		if err := s.volume.MkdirAll(parent); err != nil {
			return err
		}
		if err := s.volume.Rename(s.folder+"/"+part.Name, s.header.Output+"/"+part.Name); err != nil {
			return err
		}
	}
	return nil
}
