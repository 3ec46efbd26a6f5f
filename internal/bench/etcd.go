package main

import (
	"context"
	"errors"
	"net/url"

	"github.com/samber/lo"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.uber.org/zap"
)

// An etcdNode is one embedded server, with two ways to reach it.
type etcdNode struct {
	*embed.Etcd
	// client is etcd's own, over loopback. direct calls the server within the process.
	client, direct *clientv3.Client
	guards         []clientv3.Cmp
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
	n.direct = v3client.New(n.Server)
	if n.client, err = clientv3.New(clientv3.Config{Endpoints: []string{n.Clients[0].Addr().String()}, Logger: zap.NewNop()}); err != nil {
		return err
	}
	for i, id := range guardIDs() {
		put, err := n.client.Put(ctx, id, prose(-i, documentSize))
		if err != nil {
			return err
		}
		n.guards = append(n.guards, clientv3.Compare(clientv3.ModRevision(id), "=", put.Header.Revision))
	}
	return nil
}

func (n *etcdNode) stop() {
	if n.client != nil {
		_ = n.client.Close()
	}
	n.Close()
}

func (n *etcdNode) writers(client *clientv3.Client, count int) []writer {
	return lo.Times(count, func(number int) writer {
		next := drafts(number)
		return func(ctx context.Context) error {
			answer, err := client.Txn(ctx).If(n.guards...).Then(clientv3.OpPut(targetID(number), next())).Commit()
			if err == nil && !answer.Succeeded {
				return errors.New("a guard has changed")
			}
			return err
		}
	})
}
