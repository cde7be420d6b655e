//! Says what a hazard is, and which barrier mends it.

use spirula_base::Place;
use spirula_runtime::{Finding, FindingKind};

use super::{Access, Hazard};
use crate::order::{Stage, Task, Use, Uses};
use crate::report::{title, whereabouts};

impl Hazard<'_> {
    fn sides(&self) -> [(&Task, &Access); 2] {
        [(&self.earlier.task, &self.earlier.access), (self.task, self.access)]
    }

    /// It leaves out which buffer it was, unless that has a name, since a loop may make new ones.
    pub fn key(&self) -> String {
        let side = |(task, access): (&Task, &Access)| {
            let route = access.route_to(self.first_byte);
            let module = task
                .command
                .pipeline()
                .map(|it| (it.given_name.lock().clone(), &it.code.module.file));
            let descriptor = route.and_then(|it| Some(it.binding.as_ref()?.descriptor));
            let name = route.map(|it| it.span.resource.name.lock().clone());
            format!("{:?}", (task.command.name, module, access.how, descriptor, name))
        };
        self.sides().map(side).join(" ")
    }

    pub fn finding(&self) -> Finding {
        let [earlier, later] = self.sides();
        let message = format!(
            "{} {} {}, which {} {}, {}",
            title(later.0),
            if later.1.how.writes() { "writes" } else { "reads" },
            self.bytes(),
            title(earlier.0),
            if earlier.1.how.writes() { "wrote" } else { "read" },
            self.lack(),
        );
        let note = |(task, access): (&Task, &Access), which| {
            let binding = access.route_to(self.first_byte).and_then(|route| route.binding.as_ref());
            let through = binding.map(|binding| {
                let name =
                    binding.name.as_ref().map(|name| format!(" (`{name}`)")).unwrap_or_default();
                format!(", through {}{name}", binding.descriptor)
            });
            format!("the {which} is {}{}", whereabouts(task), through.unwrap_or_default())
        };
        let (first, second) = (self.line(earlier.1), self.line(later.1));
        let related = first
            .clone()
            .filter(|_| second.is_some())
            .map(|place| ("the earlier access".into(), place));
        Finding {
            place: second.or(first),
            related: related.into_iter().collect(),
            notes: vec![note(earlier, "earlier"), note(later, "later")],
            ..Finding::new(FindingKind::Hazard, message, self.remedy())
        }
    }

    /// Within the resource that holds the first.
    fn bytes(&self) -> String {
        let route =
            self.sides().into_iter().rev().find_map(|(_, access)| access.route_to(self.first_byte));
        let tenant = || self.access.allocation.allocation.upgrade()?.tenant_at(self.first_byte);
        let holder = route
            .map(|it| (it.span.resource.clone(), it.bytes.start - it.span.offset))
            .or_else(tenant);
        let (name, start, size) = match holder {
            Some((resource, start)) => (resource.to_string(), start, resource.size),
            None => ("a memory".into(), 0, u64::MAX),
        };
        let shared = self.earlier.access.bytes.intersection(&self.access.bytes);
        let inside = shared
            .map(|it| it.start - start..size.min(it.end - start))
            .take_while(|it| !it.is_empty());
        let (count, end) =
            inside.fold((0, 0), |(count, _), it| (count + it.end - it.start, it.end));
        let first = self.first_byte - start;
        let share = if count == end - first { String::new() } else { format!("{count} of the ") };
        format!("{share}bytes {first}..{end} of {name}")
    }

    /// The line of a kernel that made an access, if only one can have.
    fn line(&self, access: &Access) -> Option<Place> {
        let mut lines = access.lines.iter().filter(|(_, bytes)| bytes.contains(&self.first_byte));
        lines.next().filter(|_| lines.next().is_none()).map(|(place, _)| place.clone())
    }

    fn is_across_queues(&self) -> bool {
        self.earlier.task.point.queue != self.task.point.queue && !self.is_ordered()
    }

    fn is_ordered(&self) -> bool {
        self.task.after.holds(self.earlier.task.point)
    }

    fn lack(&self) -> &'static str {
        match (self.is_across_queues(), self.is_ordered()) {
            (true, _) => "and no semaphore orders the two queues",
            (_, true) => "and no barrier between them covers those accesses and bytes",
            _ => "and no barrier orders the two",
        }
    }

    fn remedy(&self) -> String {
        let (first, second): (Stage, Stage) =
            (self.earlier.access.how.stage(), self.access.how.stage());
        if self.is_across_queues() {
            return format!(
                "signal a semaphore after the earlier, and wait for it at {}",
                second.name()
            );
        }
        let access = |uses: Uses| match self.earlier.access.how.writes() {
            true => Vec::from_iter(uses.iter().map(Use::name)).join(" | "),
            false => "0".into(),
        };
        format!(
            "add a vkCmdPipelineBarrier before the later, with\n\
             srcStageMask = {}, srcAccessMask = {},\n\
             dstStageMask = {}, dstAccessMask = {}",
            first.name(),
            access(self.earlier.access.how.into()),
            second.name(),
            access(self.uses),
        )
    }
}
