//! The frames of each fiber.

use cheney_vm::debug::{FiberId, FrameId, Scope, Stop};
use cheney_vm::{Step, Value};

use crate::fixture::*;

fn describe(stop: &mut Stop) -> String {
    let mut lines = Vec::new();
    for fiber in stop.fibers().unwrap() {
        let frames = stop.frames(fiber.id, 0..99).unwrap();
        assert_eq!(stop.frame_count(fiber.id).unwrap(), frames.len());
        let frames = frames.iter().map(|frame| {
            let locals = variables(stop, frame.id(), Scope::Locals);
            format!("{}:{}({locals})", frame.name(), frame.location().unwrap().line())
        });
        let frames = Vec::from_iter(frames).join(" ");
        lines.push(format!("{}{} {frames}", fiber.id.0, if fiber.is_running { "*" } else { "" }));
    }
    lines.join("; ")
}

const SOURCE: &str = "fun wait(item) { var constant = 5; yield(item); }
fun produce(name) { [7].map(wait); }
var waiting = Fiber(produce); waiting.resume(\"kept\");
Fiber(produce).resume(\"dropped\"); var unstarted = Fiber(produce);
Fiber(fun (own) {
  own;
}).resume(1);
waiting;";

#[test]
fn running_and_waiting_fibers_have_frames_and_keep_their_ids() {
    let waiting = "3 wait:1(item=7 constant=5) produce:2(name=\"kept\")";
    assert_eq!(
        Debugged::noting(describe).with(at(6)).with(at(8)).run(SOURCE),
        [
            format!("2* <fn>:6(own=1); 1* script:7(); {waiting}"),
            format!("1* script:8(); {waiting}")
        ]
    );
}

#[test]
fn a_waiting_frame_evaluates_until_its_fiber_ends() {
    let debugged = Debugged::noting(|stop| {
        let frame = FrameId { fiber: stop.fibers().unwrap()[1].id, index: 1 };
        let texts = ["name + \"!\"", "name = 1", "waiting.close()", "name"];
        let unknown = value_in(stop, FrameId { fiber: FiberId(99), index: 0 }, "1");
        texts.map(|text| value_in(stop, frame, text)).join(" ") + " " + &unknown
    });
    assert_eq!(
        debugged.with(at(8)).run(SOURCE),
        ["\"kept!\" Can't assign 'name' from here. nil There is no frame 1. There is no fiber 99."]
    );
}

#[test]
fn a_hosts_paused_task_is_listed() {
    let mut debugged = Debugged::noting(describe).with(at(2));
    debugged.run("fun spin(x) { while (true) {} }\nfun look(y) {} nil;");
    let spin: Value = debugged.vm.global("spin").unwrap();
    let task = debugged.vm.spawn(&spin, (4,)).unwrap();
    assert!(matches!(debugged.vm.resume::<()>(&task, 10), Ok(Step::Paused)));
    debugged.vm.eval::<()>("look(3);").unwrap();
    assert_eq!(debugged.notes(), ["1* look:2(y=3) script:1(); 2 spin:1(x=4)"]);
}
