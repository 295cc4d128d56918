//! Questions and edits that cover a whole tree.

use tfwire_core::decode::validate;

use crate::container::{List, Map};
use crate::ffi::{Node, Res, View};
use crate::model::{Member, Role};

/// Whether every required field is set, at every depth. A plain span has them all.
#[inline]
pub fn is_initialized(root: &Node) -> Res<bool> {
    let needs_a_look = |node: &Node| node.class().table.reaches_required && node.plain().is_none();
    if !needs_a_look(root) {
        return Ok(true);
    }
    let mut pending = vec![root.clone()];
    while let Some(node) = pending.pop() {
        if needs_a_look(&node) {
            if node
                .class()
                .members
                .iter()
                .any(|member| member.field.required && !node.has(member))
            {
                return Ok(false);
            }
            children(&node, Lazy::Skip, &mut pending)?;
        }
    }
    Ok(true)
}

pub fn discard_unknown_fields(root: &Node) -> Res {
    root.touch();
    let mut pending = vec![root.clone()];
    while let Some(node) = pending.pop() {
        let is_free = node.plain().is_some_and(|(input, span)| {
            let report = validate(node.class().table, &input[span.range()], usize::MAX);
            report.is_ok_and(|report| report.is_plain(0) && !report.has_unknown)
        });
        if !is_free {
            node.touch();
            node.discard_unknown();
            children(&node, Lazy::Expand, &mut pending)?;
        }
    }
    Ok(())
}

/// What to do about children that nobody has read yet.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lazy {
    Skip,
    Expand,
}

fn children(node: &Node, lazy: Lazy, found: &mut Vec<Node>) -> Res {
    let wanted = |member: &&Member| {
        member.kind.is_message()
            && (lazy == Lazy::Expand || matches!(node.peek(member), crate::ffi::Held::Object(_)))
    };
    for member in node.present().filter(wanted) {
        let mut add = |object| found.extend(Node::cast(&object).cloned());
        match member.role {
            Role::List => {
                let list = node.child::<List>(member)?;
                for at in (0..list.len()).filter(|&at| lazy == Lazy::Expand || !list.is_lazy(at)) {
                    list.get(at)?.map(&mut add);
                }
            }
            Role::Map => {
                let map = node.child::<Map>(member)?;
                for at in (0..map.len()).filter(|&at| {
                    lazy == Lazy::Expand || map.content().entries[at].value.get().is_ok()
                }) {
                    add(map.value(at)?);
                }
            }
            _ => add(node.read(member)?),
        }
    }
    Ok(())
}
