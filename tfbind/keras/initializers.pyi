# Written by tools/generate_keras_stubs.py.
from keras.initializers import (
    Constant as Constant, GlorotNormal as GlorotNormal, GlorotUniform as GlorotUniform, HeNormal as HeNormal,
    HeUniform as HeUniform, Identity as Identity, IdentityInitializer as IdentityInitializer,
    Initializer as Initializer, LecunNormal as LecunNormal, LecunUniform as LecunUniform, Ones as Ones,
    Orthogonal as Orthogonal, OrthogonalInitializer as OrthogonalInitializer, RandomNormal as RandomNormal,
    RandomUniform as RandomUniform, STFT as STFT, STFTInitializer as STFTInitializer,
    TruncatedNormal as TruncatedNormal, VarianceScaling as VarianceScaling, Zeros as Zeros,
    constant as constant, deserialize as deserialize, get as get, glorot_normal as glorot_normal,
    glorot_uniform as glorot_uniform, he_normal as he_normal, he_uniform as he_uniform, identity as identity,
    lecun_normal as lecun_normal, lecun_uniform as lecun_uniform, ones as ones, orthogonal as orthogonal,
    random_normal as random_normal, random_uniform as random_uniform, serialize as serialize, stft as stft,
    truncated_normal as truncated_normal, variance_scaling as variance_scaling, zeros as zeros
)
