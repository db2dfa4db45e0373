package hub

// The built-in models.
const (
	DefaultEmbedder = "ibm-granite/granite-embedding-107m-multilingual"
	DefaultReranker = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
)

// A pin fixes a model's commit and the SHA-256 of each file that we read, so
// that neither its publisher nor a mirror can change what a store's vectors mean.
type pin struct {
	commit string
	files  map[string]string
}

var pins = map[string]pin{
	DefaultEmbedder: {"d6cffd338414d6a1c1f5decfad5fec62eebc90d5", map[string]string{
		ConfigFile:          "aa3b6a5d1d6efeacdb844fb8ba773556463af2195003ad5e70a6f014d11be9cf",
		TokenizerFile:       "7fc9e475f2ac473f070052d92b0c46ec2b91d9cd672935feb6fd837a65d33f78",
		WeightsFile:         "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283",
		TokenizerConfigFile: "740c9d63e16f34a7915b4c2be299db105d1fd2e6753f2a981769a353f8902280",
		ModulesFile:         "21ddb3037a55ebf4549eb5c1dc44c3f28f10b56ec7f1335c92fd90e5b30d88ac",
		PoolingFile:         "7fae3727656cff4a760964a58f1e4b31695c97c75d2e26346df32a87d494bbca",
		SentenceConfigFile:  "ed20daeb5b882c3e1f116ce7b3d53e6643d11063aa9baaa31f5ae91770cfad8f",
	}},
	DefaultReranker: {"1427fd652930e4ba29e8149678df786c240d8825", map[string]string{
		ConfigFile:          "cc2cfe51aa3fd759d21d21acf5dfd6994aa67a3c9210636d22e143699d336c77",
		TokenizerFile:       "62c24cdc13d4c9952d63718d6c9fa4c287974249e16b7ade6d5a85e7bbb75626",
		WeightsFile:         "5daeca2481a76b5976a2bdc32f0a78532b6716da4f8cd3ff59460ef8d2f359b4",
		TokenizerConfigFile: "e7fbfbfa6347b4e414c1cee50d142e2c2f9a895dad68b068ae83a8b564c3837e",
	}},
}
