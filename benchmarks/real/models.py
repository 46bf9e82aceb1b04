"""The models. `nn` is one of the libraries in `libraries.py`, which makes the weights too."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Model(NamedTuple):
    logits: Callable[[Any, Any], Any]
    inputs: tuple[int, ...]  # channels last
    labels: tuple[int, ...]
    words: int = 0  # if the inputs are the numbers of so many words


def resnet(nn: Any, x: Any) -> Any:
    x = nn.relu(nn.batch_norm(nn.conv(x, 16)))
    for channels, stride in (16, 1), (32, 2), (64, 2):
        y = nn.relu(nn.batch_norm(nn.conv(x, channels, stride=stride)))
        y = nn.batch_norm(nn.conv(y, channels))
        x = nn.relu(y + (x if stride == 1 else nn.conv(x, channels, 1, stride)))
    return nn.dense(nn.spatial_mean(x), 10)


def depthwise_net(nn: Any, x: Any) -> Any:
    x = nn.relu6(nn.batch_norm(nn.conv(x, 32, stride=2)))
    for channels, stride in (64, 1), (128, 2), (128, 1), (256, 2):
        x = nn.relu6(nn.batch_norm(nn.depthwise(x, stride)))
        x = nn.relu6(nn.batch_norm(nn.conv(x, channels, 1)))
    return nn.dense(nn.spatial_mean(x), 10)


def pooled_cnn(nn: Any, x: Any) -> Any:
    for channels in 32, 64, 128:
        x = nn.max_pool(nn.relu(nn.conv(x, channels, bias=True)))
    return nn.dense(nn.dropout(nn.relu(nn.dense(nn.flat(x), 256)), 0.3), 10)


def transformer(nn: Any, words: Any) -> Any:
    x = nn.embedding(words, 1000, 256) + nn.weight(128, 256)
    for _ in range(2):
        x = x + nn.dense(nn.causal_attention(nn.dense(nn.layer_norm(x), 768), 4), 256)
        x = x + nn.dense(nn.gelu(nn.dense(nn.layer_norm(x), 1024)), 256)
    return nn.dense(nn.layer_norm(x), 100)


def lstm(nn: Any, x: Any) -> Any:
    return nn.dense(nn.lstm(x, 256), 10)


def wide_mlp(nn: Any, x: Any) -> Any:
    for _ in range(3):
        x = nn.relu(nn.dense(x, 1024))
    return nn.dense(x, 10)


MODELS = {
    "ResNet": Model(resnet, (32, 32, 32, 3), (32,)),
    "depthwise net": Model(depthwise_net, (16, 64, 64, 3), (16,)),
    "CNN with pools": Model(pooled_cnn, (32, 32, 32, 3), (32,)),
    "transformer": Model(transformer, (8, 128), (8, 128), 1000),
    "LSTM": Model(lstm, (32, 50, 128), (32,)),
    "wide MLP": Model(wide_mlp, (256, 784), (256,)),
}
