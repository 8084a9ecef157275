; Recursion.
(define factorial (lambda (n) (if (< n 2) 1 (* n (factorial (- n 1))))))
(factorial 10)

; Lists and functions as values.
(define map (lambda (f items) (if (null? items) '() (cons (f (car items)) (map f (cdr items))))))
(map (lambda (n) (* n n)) '(1 2 3 4 5))

; Closures.
(define adder (lambda (a) (lambda (b) (+ a b))))
(map (adder 10) '(1 2))

; Symbols.
(cons '(a b) 'c)

; A tail call takes no room, and what each turn makes is garbage.
(define spin (lambda (n) (if (= n 0) 'done (spin (- n 1)))))
(spin 100)
