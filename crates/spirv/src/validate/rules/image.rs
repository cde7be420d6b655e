//! Images, as compute shaders use them: reads, writes, fetches, queries and plain sampling.

use super::{synchronization, unchecked};
use crate::validate::Check;
use crate::validate::op::{Op, Subject};
use crate::validate::types::{Scalar, Ty};
use crate::validate::want::*;
use crate::{Capability, Dim, ImageFormat, ImageOperands, Opcode, StorageClass};

struct Image<'a> {
    texel: Ty<'a>,
    dim: Dim,
    is_arrayed: bool,
    is_multisampled: bool,
    /// 1 with a sampler, 2 without, and 0 if that is not known.
    sampled: u32,
    format: ImageFormat,
}

impl<'a> Image<'a> {
    fn of(ty: Ty<'a>) -> Option<Self> {
        let (Opcode::TypeImage, &[_, dim, _, arrayed, samples, sampled, format, ..]) =
            (ty.opcode, ty.words)
        else {
            return None;
        };
        let (dim, format) = (Dim(dim), ImageFormat(format));
        Some(Self {
            texel: ty.part(0),
            dim,
            is_arrayed: arrayed == 1,
            is_multisampled: samples == 1,
            sampled,
            format,
        })
    }

    fn at(subject: Subject<'a>) -> Check<Self> {
        Self::of(subject.ty).ok_or_else(|| subject.fault(format_args!("be an image")))
    }

    fn sampled_at(subject: Subject<'a>) -> Check<Self> {
        let image = Self::of(subject.part(0)).filter(|_| subject.is(Opcode::TypeSampledImage));
        image.ok_or_else(|| subject.fault(format_args!("be a sampled image")))
    }

    fn axes(&self) -> u64 {
        match self.dim {
            Dim::_1D | Dim::Buffer => 1,
            Dim::_3D | Dim::Cube => 3,
            _ => 2,
        }
    }

    fn has_levels(&self) -> bool {
        is!(self.dim, Dim: _1D | _2D | _3D | Cube) && !self.is_multisampled
    }

    /// A storage cube's third coordinate holds both the face and the layer.
    fn texel_coordinates(&self) -> u64 {
        self.axes() + u64::from(self.is_arrayed && self.dim != Dim::Cube)
    }

    fn holds(&self, texel: Subject<'_>, ty: Ty<'_>) -> Check {
        let fits = self.texel.is(Opcode::TypeVoid) || ty.component() == self.texel;
        texel.must(fits, format_args!("have components of the image's type, {}", self.texel))
    }
}

pub(super) fn declaration<'a>(op: &'a Op<'a>) -> Check {
    let (cx, first) = (op.cx, op.ty(0)?);
    let Some(image) = Image::of(cx.types.get(op.id())) else {
        let image = Image::at(first)?;
        first.must(image.sampled != 2, "not be a storage image")?;
        return first
            .must(image.dim != Dim::Buffer || !cx.is_from(6), "not be a buffer from SPIR-V 1.6");
    };
    first.must(first.is_number() || first.is(Opcode::TypeVoid), "be a number or void")?;
    if first.is_int(64) {
        cx.need(Capability::Int64ImageEXT, "an image of 64-bit integers")?;
    }
    for (position, name, most) in
        [(2, "Depth", 2), (3, "Arrayed", 1), (4, "MS", 1), (5, "Sampled", 2)]
    {
        ensure!(op.words[position] <= most, "`{name}` must be at most {most}");
    }
    if image.dim == Dim::SubpassData {
        ensure!(
            image.sampled == 2 && image.format == ImageFormat::Unknown,
            "subpass data is storage of Unknown format"
        );
    } else if image.is_multisampled && image.sampled == 2 && image.dim != Dim::TileImageDataEXT {
        cx.need(Capability::StorageImageMultisample, "a multisampled storage image")?;
    }
    if cx.is_vulkan {
        first.must(
            first.width == 32 || first.is_int(64),
            "be a 32-bit number or a 64-bit integer (VUID 04656)",
        )?;
        ensure!(image.sampled != 0, "`Sampled` must be 1 or 2 in Vulkan (VUID 04657)");
        let name = image.format.name().filter(|_| image.format != ImageFormat::Unknown);
        let fits = |name: &str| {
            scalar_of(name) == first.scalar && name.starts_with("R64") == (first.width == 64)
        };
        first.must(
            name.is_none_or(fits),
            format_args!("match the format {} (VUID 04965)", image.format),
        )?;
    }
    Ok(())
}

fn scalar_of(format: &str) -> Scalar {
    match format.as_bytes() {
        [.., b'u', b'i'] => Scalar::Unsigned,
        [.., b'i'] => Scalar::Signed,
        _ => Scalar::Float,
    }
}

pub(super) fn texel_pointer<'a>(op: &'a Op<'a>) -> Check {
    let first = usize::from(op.opcode == Opcode::UntypedImageTexelPointerEXT);
    let (result, pointer, coordinate, sample) =
        (op.result(), op.value(first), op.value(first + 1), op.value(first + 2));
    let ty = if first == 0 { pointer.pointee() } else { op.ty(0)?.ty };
    result.must(result.storage() == Some(StorageClass::Image), "be a pointer into Image")?;
    let image = Image::of(ty)
        .filter(|_| pointer.is_pointer())
        .ok_or_else(|| pointer.fault(format_args!("point to an image")))?;
    let is_texel = result.pointee() == image.texel || op.cx.has(Capability::AtomicFloat16VectorNV);
    result.must(
        is_texel || !result.is(Opcode::TypePointer),
        format_args!("point to {}", image.texel),
    )?;
    coordinate.must_be(INTS.bits(&[32])).and_then(|()| sample.must_be(INT))?;
    let count = image.texel_coordinates();
    coordinate.must(coordinate.has_count(count), format_args!("have {count} components"))?;
    sample.must(image.is_multisampled || sample.constant() == Some(0), "be the constant 0")?;
    let is_atomic = is!(image.format, ImageFormat: R64i | R64ui | R32f | R32i | R32ui)
        || is!(image.format, ImageFormat: Rg16f | Rgba16f)
            && op.cx.has(Capability::AtomicFloat16VectorNV);
    pointer.must(
        is_atomic || !op.cx.is_vulkan,
        "have a format of one 32-bit or 64-bit channel (VUID 04658)",
    )
}

pub(super) fn check<'a>(op: &'a Op<'a>) -> Check {
    let (result, first) = (op.result(), op.value(0));
    match op.opcode {
        Opcode::SampledImage => {
            Image::sampled_at(result)?;
            let but_depth = |ty: Ty<'a>| ty.words.iter().enumerate().filter(|it| it.0 != 2);
            let fits =
                first.is(Opcode::TypeImage) && but_depth(first.ty).eq(but_depth(result.part(0)));
            first.must(fits, format_args!("be {}, its depth aside", result.part(0)))?;
            op.value(1).must(op.value(1).is(Opcode::TypeSampler), "be a sampler")
        }
        Opcode::Image => {
            Image::sampled_at(first).and_then(|_| result.must_have_type(first.part(0)))
        }
        Opcode::ImageRead | Opcode::ImageWrite | Opcode::ImageFetch => {
            texel_access(op, &Image::at(first)?)
        }
        Opcode::ImageQuerySize
        | Opcode::ImageQuerySizeLod
        | Opcode::ImageQueryLevels
        | Opcode::ImageQuerySamples => query(op, &Image::at(first)?),
        Opcode::ImageSampleImplicitLod | Opcode::ImageSampleExplicitLod | Opcode::ImageGather => {
            let image = Image::sampled_at(first)?;
            first.must(!image.is_multisampled, "not be multisampled")?;
            let is_gather = op.opcode == Opcode::ImageGather;
            let coordinates =
                if op.opcode == Opcode::ImageSampleExplicitLod { NUMBERS } else { FLOATS };
            op.fit(&[NUMBER.vector_of(4), ANY, coordinates, if is_gather { INT32 } else { ANY }])?;
            image.holds(result, result.ty)?;
            enough(op.value(1), image.axes() + u64::from(image.is_arrayed))?;
            operands(op, &image, 2 + usize::from(is_gather))
        }
        _ if is!(op.opcode, Opcode: ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod | ImageSampleProjImplicitLod | ImageSampleProjExplicitLod | ImageDrefGather | ImageQueryLod) => {
            Image::sampled_at(first).and_then(|_| unchecked(op))
        }
        _ => unchecked(op),
    }
}

fn enough(coordinate: Subject<'_>, count: u64) -> Check {
    coordinate.must(
        coordinate.count.is_none_or(|it| it >= count),
        format_args!("have {count} components"),
    )
}

fn texel_access<'a>(op: &'a Op<'a>, image: &Image<'_>) -> Check {
    let (cx, is_write, is_fetch) =
        (op.cx, op.opcode == Opcode::ImageWrite, op.opcode == Opcode::ImageFetch);
    let texel = if is_write { op.value(2) } else { op.result() };
    texel.must_be(if is_fetch || cx.is_vulkan && !is_write {
        NUMBER.vector_of(4)
    } else {
        NUMBERS
    })?;
    image.holds(texel, texel.ty)?;
    op.value(1).must_be(if !is_write { INTS.bits(&[32]) } else { NUMBERS.bits(&[32]) })?;
    enough(op.value(1), image.texel_coordinates())?;
    if is_fetch {
        op.value(0).must(
            image.sampled == 1 && image.dim != Dim::Cube,
            "be a sampled image, and no cube",
        )?;
    } else {
        op.value(0).must(image.sampled != 1, "be a storage image")?;
        let capability = match image.dim {
            Dim::_1D => Some(Capability::Image1D),
            Dim::Rect => Some(Capability::ImageRect),
            Dim::Buffer => Some(Capability::ImageBuffer),
            Dim::Cube if image.is_arrayed => Some(Capability::ImageCubeArray),
            _ => (image.is_multisampled && image.is_arrayed).then_some(Capability::ImageMSArray),
        };
        capability
            .filter(|_| image.sampled == 2)
            .map_or(Ok(()), |it| cx.need(it, "this storage image"))?;
    }
    operands(op, image, 2 + usize::from(is_write))
}

fn query<'a>(op: &'a Op<'a>, image: &Image<'_>) -> Check {
    let (result, is_sampled) = (op.result(), image.sampled == 1);
    let (fits, rule) = match op.opcode {
        Opcode::ImageQuerySize => (!image.has_levels() || !is_sampled, "not have levels"),
        Opcode::ImageQuerySamples => {
            (image.is_multisampled && image.dim == Dim::_2D, "be 2D and multisampled")
        }
        _ => (
            image.has_levels() && (is_sampled || !op.cx.is_vulkan),
            "be a sampled image with levels",
        ),
    };
    op.value(0).must(fits, rule)?;
    op.fit(&[INTS, ANY, INT])?;
    let sizes = image.axes() - u64::from(image.dim == Dim::Cube) + u64::from(image.is_arrayed);
    let count = if is!(op.opcode, Opcode: ImageQuerySize | ImageQuerySizeLod) { sizes } else { 1 };
    result.must(result.has_count(count), format_args!("have {count} components"))
}

fn operands<'a>(op: &'a Op<'a>, image: &Image<'_>, position: usize) -> Check {
    use ImageOperands as I;
    let (cx, mask) = (op.cx, I(op.words.get(position).copied().unwrap_or(0)));
    ensure!(
        mask.contains(I::Sample) == image.is_multisampled,
        "a multisampled image needs the operand Sample, and no other takes it"
    );
    let is_explicit = op.opcode == Opcode::ImageSampleExplicitLod;
    ensure!(
        !is_explicit || mask.contains(I::Lod) != mask.contains(I::Grad),
        "{} needs either Lod or Grad",
        op.name
    );
    let offsets = mask.0 & (I::ConstOffset | I::Offset | I::ConstOffsets | I::Offsets).0;
    ensure!(offsets.count_ones() <= 1, "there can be only one kind of offset");
    let is_storage = is!(op.opcode, Opcode: ImageRead | ImageWrite);
    let is_gather = op.opcode == Opcode::ImageGather;
    let (is_implicit, by_amd) = (
        op.opcode == Opcode::ImageSampleImplicitLod,
        is_gather && cx.has(Capability::ImageGatherBiasLodAMD),
    );
    let mut next = position + 1;
    for bit in I::table().parts(mask.0).map(I) {
        let (applies, want) = match bit {
            I::Bias => (is_implicit || by_amd, FLOAT),
            I::Lod if is_explicit || by_amd => (image.has_levels(), FLOAT),
            I::Lod => (
                op.opcode == Opcode::ImageFetch
                    || is_storage && cx.has(Capability::ImageReadWriteLodAMD),
                INT,
            ),
            I::Grad => (is_explicit, FLOATS),
            I::ConstOffset => (image.dim != Dim::Cube, INTS.constant()),
            I::Offset => (
                image.dim != Dim::Cube
                    && (is_gather || !cx.is_vulkan || cx.options.allow_offset_texture_operand),
                INTS,
            ),
            I::ConstOffsets | I::Offsets => (is_gather, ANY),
            I::Sample => (true, INT),
            I::MinLod => (is_implicit || mask.contains(I::Grad), FLOAT),
            I::MakeTexelAvailable => (op.opcode == Opcode::ImageWrite, ANY),
            I::MakeTexelVisible => (op.opcode == Opcode::ImageRead, ANY),
            _ => continue,
        };
        ensure!(applies, "the operand {bit} does not apply to {} of this image", op.name);
        for _ in 0..1 + usize::from(bit == I::Grad) {
            let operand = op.value(next);
            operand.must_be(want)?;
            if is!(bit, ImageOperands: Grad | ConstOffset | Offset) {
                operand.must(
                    operand.has_count(image.axes()),
                    format_args!("have {} components", image.axes()),
                )?;
            } else if is!(bit, ImageOperands: MakeTexelAvailable | MakeTexelVisible) {
                ensure!(mask.contains(I::NonPrivateTexel), "{bit} needs NonPrivateTexel");
                synchronization::memory_scope(operand, cx)?;
            }
            next += 1;
        }
    }
    Ok(())
}
