//! A text stream's codec, which is Rust's if it keeps no state, and otherwise a pair of incremental Python objects.

use brevi_runtime::codecs::{self, Codec};
use brevi_runtime::{Buffer, Bytes, Object, R, Ref, Str, Trace, V, args, error, name, ops};

#[derive(Clone, Trace)]
pub enum Coder {
    Native(#[untraced] Codec),
    Python { encoder: V, decoder: V },
}

/// What a decoder remembers between pieces.
#[derive(Clone, Default)]
pub struct DecoderState {
    /// The start of a character.
    pub undecoded: Vec<u8>,
    /// `None` for a decoder that has read nothing.
    pub flags: Option<u32>,
}

impl Coder {
    pub fn new(encoding: &Str, errors: &Str) -> R<Coder> {
        if let Some(codec @ (Codec::Utf8 | Codec::Ascii | Codec::Latin1)) = Codec::named(encoding.to_str()?) {
            return Ok(Coder::Native(codec));
        }
        let codec = codecs::registry::lookup_text(encoding.to_str()?, "codecs.open()")?;
        let make = |part| ops::call_method(&codec, part, args![errors]);
        Ok(Coder::Python { encoder: make(name!("incrementalencoder"))?, decoder: make(name!("incrementaldecoder"))? })
    }

    pub fn encode(&self, text: &Str, errors: &Str) -> R<Ref<Bytes>> {
        match self {
            Coder::Native(codec) => codec.encode(text, errors.to_str()?),
            Coder::Python { encoder, .. } => {
                ops::call_method(encoder, name!("encode"), args![text])?.into_ref().map_err(|other| {
                    error!(TypeError, "encoder should return a bytes object, not '{}'", other.class_name())
                })
            }
        }
    }

    /// Tells the encoder whether it writes the start of the stream, where a byte order mark goes.
    pub fn place_encoder(&self, is_at_start: bool) -> R<()> {
        match self {
            Coder::Native(_) => Ok(()),
            Coder::Python { encoder, .. } if is_at_start => ops::call_method(encoder, name!("reset"), &[]).map(drop),
            Coder::Python { encoder, .. } => ops::call_method(encoder, name!("setstate"), &[0.into()]).map(drop),
        }
    }

    /// Decodes `input` from the start of a character, in the state that `flags` stands for.
    pub fn decode(
        &self,
        input: &[u8],
        flags: Option<u32>,
        errors: &Str,
        is_final: bool,
    ) -> R<(Ref<Str>, DecoderState)> {
        let decoder = match self {
            Coder::Python { decoder, .. } => decoder,
            Coder::Native(Codec::Utf8) => {
                let (text, used) = codecs::decode_utf8(input, errors.to_str()?, is_final)?;
                return Ok((text, DecoderState { undecoded: input[used..].to_vec(), flags: Some(0) }));
            }
            Coder::Native(codec) => return Ok((codec.decode(input, errors.to_str()?)?, DecoderState::default())),
        };
        match flags {
            Some(flags) => ops::call_method(decoder, name!("setstate"), &[(&b""[..], flags).into()])?,
            None => ops::call_method(decoder, name!("reset"), &[])?,
        };
        let text = ops::call_method(decoder, name!("decode"), &[input.into(), is_final.into()])?.into_ref();
        let text = text.map_err(|other| {
            error!(TypeError, "decoder should return a string result, not '{}'", other.class_name())
        })?;
        let state = ops::unpack(&ops::call_method(decoder, name!("getstate"), &[])?, 2, None)?;
        Ok((
            text,
            DecoderState {
                undecoded: Buffer::new(&state[0])?.to_vec(),
                flags: Some(ops::to_machine_int(&state[1], "int")?),
            },
        ))
    }
}
