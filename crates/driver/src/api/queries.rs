//! Timestamp queries.

use std::time::Duration;

use ash::vk::{self, QueryResultFlags};
use spirula_base::{Error, Result};
use spirula_runtime::Memory;

use super::commands::CommandBuffer;
use super::device::Device;
use super::handle::{Handle, Out};
use super::{Allocator, Outcome, refuse};
use crate::command::Action;
use crate::memory::Resource;
use crate::query::{Mark, QueryPool, Results};
use crate::transfer::Transfer;

pub fn create_pool(
    device: &Device,
    info: &vk::QueryPoolCreateInfo,
    _: Allocator,
    made: Out<Handle<QueryPool>>,
) -> Outcome {
    if info.query_type != vk::QueryType::TIMESTAMP {
        let cause = Error::unsupported(format!(
            "it is for {:?}, but the device has only timestamps",
            info.query_type
        ));
        return Err(refuse("create a query pool", vk::Result::ERROR_UNKNOWN)(cause));
    }
    let pool = QueryPool::new(info.query_count)
        .map_err(refuse("create a query pool", vk::Result::ERROR_OUT_OF_DEVICE_MEMORY))?;
    device.hand_out(pool, made)
}

pub fn reset_now(_: &Device, pool: Handle<QueryPool>, first: u32, count: u32) -> Result<()> {
    pool.reset(pool.range(first, count)?);
    Ok(())
}

pub fn reset(
    buffer: &CommandBuffer,
    pool: Handle<QueryPool>,
    first: u32,
    count: u32,
) -> Result<()> {
    let queries = pool.range(first, count)?;
    buffer.add("vkCmdResetQueryPool", Action::Mark(Mark::Reset(pool.share(), queries)));
    Ok(())
}

/// Commands run one at a time, so the stage does not matter.
pub fn write_timestamp<Stage>(
    buffer: &CommandBuffer,
    _: Stage,
    pool: Handle<QueryPool>,
    query: u32,
) -> Result<()> {
    let query = pool.range(query, 1)?.start;
    buffer.add("vkCmdWriteTimestamp", Action::Mark(Mark::Timestamp(pool.share(), query)));
    Ok(())
}

pub unsafe fn results(
    device: &Device,
    pool: Handle<QueryPool>,
    first: u32,
    count: u32,
    size: usize,
    data: *mut u8,
    stride: u64,
    flags: QueryResultFlags,
) -> Outcome {
    let failed = || refuse("give the results", vk::Result::ERROR_UNKNOWN);
    let queries = pool.range(first, count).map_err(failed())?;
    let results = Results { pool: pool.share(), queries, stride, flags };
    let patience =
        if flags.contains(QueryResultFlags::WAIT) { Duration::MAX } else { Duration::ZERO };
    device.gpu.schedule.wait_until(|| results.are_ready(), patience)?;
    let target = Memory::new(std::slice::from_raw_parts_mut(data, size)).map_err(failed())?;
    results.write(target).then_some(()).ok_or(vk::Result::NOT_READY)
}

pub fn copy_results(
    buffer: &CommandBuffer,
    pool: Handle<QueryPool>,
    first: u32,
    count: u32,
    target: Handle<Resource>,
    offset: u64,
    stride: u64,
    flags: QueryResultFlags,
) -> Result<()> {
    let results = Results { pool: pool.share(), queries: pool.range(first, count)?, stride, flags };
    buffer.transfer(
        "vkCmdCopyQueryPoolResults",
        Transfer::Queries(results, target.share().span(offset, vk::WHOLE_SIZE)),
    );
    Ok(())
}
