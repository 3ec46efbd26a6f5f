package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"

	"github.com/samber/lo"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
)

// An etcdNode is one embedded server, with its own client on loopback.
type etcdNode struct {
	*embed.Etcd
	client *clientv3.Client
}

func startEtcd(ctx context.Context, dir string) (*etcdNode, error) {
	loopback := []url.URL{{Scheme: "http", Host: "127.0.0.1:0"}}
	config := embed.NewConfig()
	config.Dir, config.ZapLoggerBuilder = dir, embed.NewZapLoggerBuilder(zap.NewNop())
	config.ListenClientUrls, config.AdvertiseClientUrls = loopback, loopback
	config.ListenPeerUrls, config.AdvertisePeerUrls = loopback, loopback
	config.InitialCluster = config.InitialClusterFromName(config.Name)
	config.EnableGRPCGateway = false
	server, err := embed.StartEtcd(config)
	if err != nil {
		return nil, err
	}
	n := &etcdNode{Etcd: server}
	if err := n.prepare(ctx); err != nil {
		n.stop()
		return nil, err
	}
	return n, nil
}

func (n *etcdNode) prepare(ctx context.Context) (err error) {
	select {
	case <-n.Server.ReadyNotify():
	case <-ctx.Done():
		return ctx.Err()
	}
	if n.client, err = clientv3.New(clientv3.Config{Endpoints: []string{n.Clients[0].Addr().String()}, Logger: zap.NewNop()}); err != nil {
		return err
	}
	for i := 0; i < librarySize && err == nil; i++ {
		_, err = n.client.Put(ctx, libraryID(i), prose(-i, documentSize))
	}
	return err
}

func (n *etcdNode) stop() {
	if n.client != nil {
		_ = n.client.Close()
	}
	n.Close()
}

// life reads in one transaction, stores a receipt, and writes if nothing that it read has changed.
func (n *etcdNode) life() writer {
	next := tasks()
	return func(ctx context.Context) error {
		t := next()
		read, err := n.client.Txn(ctx).Then(lo.Map(t.read, func(id string, _ int) clientv3.Op { return clientv3.OpGet(id) })...).Commit()
		if err != nil {
			return err
		}
		packet := sha256.New()
		var receipt []byte
		var guards []clientv3.Cmp
		for _, response := range read.Responses {
			kv := response.GetResponseRange().Kvs[0]
			packet.Write(kv.Value)
			receipt = fmt.Appendf(receipt, "%s %d\n", kv.Key, kv.ModRevision)
			guards = append(guards, clientv3.Compare(clientv3.ModRevision(string(kv.Key)), "=", kv.ModRevision))
		}
		if _, err := n.client.Put(ctx, "receipts/"+t.target, fmt.Sprintf("%s%x", receipt, packet.Sum(nil))); err != nil {
			return err
		}
		answer, err := n.client.Txn(ctx).If(guards...).Then(clientv3.OpPut(t.target, t.text)).Commit()
		if err == nil && !answer.Succeeded {
			return errors.New("a document that was read has changed")
		}
		return err
	}
}
