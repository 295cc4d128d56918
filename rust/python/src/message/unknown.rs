//! Dropping the unknown fields of a whole tree.

use tfwire_core::decode::validate;

use crate::container::{List, Map};
use crate::ffi::{Node, Res, View};
use crate::model::Role;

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
            children(&node, &mut pending)?;
        }
    }
    Ok(())
}

fn children(node: &Node, found: &mut Vec<Node>) -> Res {
    for member in node.present().filter(|member| member.kind.is_message()) {
        let mut add = |object| found.extend(Node::cast(&object).cloned());
        match member.role {
            Role::List => {
                let list = node.child::<List>(member)?;
                for at in 0..list.len() {
                    list.get(at)?.map(&mut add);
                }
            }
            Role::Map => {
                let map = node.child::<Map>(member)?;
                for at in 0..map.len() {
                    add(map.value(at)?);
                }
            }
            _ => add(node.read(member)?),
        }
    }
    Ok(())
}
