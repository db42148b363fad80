;;;; Loads an ASDF system, runs its FiveAM tests, and writes what happened as JSON.
;;;; It only reads FiveAM's tables: nothing of FiveAM or of the system is redefined.
;;;; fiveam.py sets the LADDER_ variables, and fiveam_output.py reads the JSON.

(require :asdf)
(require :sb-cover)

(defpackage :evidence-ladder-driver (:use :cl))
(in-package :evidence-ladder-driver)

(defun setting (name) (uiop:getenvp (format nil "LADDER_~A" name)))

(defun settings (name)
  (uiop:split-string (or (setting name) "") :separator '(#\Newline)))

;;; JSON. A list is a property list, and a vector an array.

(defun write-json (value out)
  (flet ((write-items (items open close write)
           (write-char open out)
           (loop for (item . more) on items
                 do (funcall write item)
                    (when more (write-char #\, out)))
           (write-char close out)))
    (etypecase value
      (null (write-string "null" out))
      ((eql t) (write-string "true" out))
      (symbol (write-json (string-downcase value) out))
      (string (write-char #\" out)
              (loop for char across value
                    for code = (char-code char)
                    do (if (or (< code 32) (find char "\"\\") (<= #xD800 code #xDFFF))
                           (format out "\\u~4,'0X" code)
                           (write-char char out)))
              (write-char #\" out))
      (vector (write-items (coerce value 'list) #\[ #\] (lambda (item) (write-json item out))))
      (list (write-items (loop for (key item) on value by #'cddr collect (cons key item))
                         #\{ #\}
                         (lambda (pair)
                           (write-json (car pair) out)
                           (write-char #\: out)
                           (write-json (cdr pair) out)))))))

(defun finish (status &rest results)
  (with-open-file (out (uiop:parse-native-namestring (setting "RESULTS"))
                       :direction :output :external-format :utf-8)
    (write-json results out))
  (finish-output)
  (sb-ext:exit :code status :abort t))  ; without waiting for threads that the tests left

(defun refuse (control &rest arguments)
  (finish 2 :refusal (let ((*print-pretty* nil)) (apply #'format nil control arguments))))

(defun describe-condition (condition)
  (format nil "~A: ~A" (type-of condition)
          (or (ignore-errors (princ-to-string condition)) "it cannot be printed")))

;; In place of a backtrace, which would push the condition itself out of sight.
(setf sb-ext:*invoke-debugger-hook*
      (lambda (condition hook)
        (declare (ignore hook))
        (finish 2 :fatal (describe-condition condition))))

;;; Loading

(setf *compile-verbose* nil)

(dolist (folder (reverse (settings "FOLDERS")))
  (push (uiop:parse-native-namestring folder :ensure-directory t) asdf:*central-registry*))

(defun find-misnamed-system (name)
  "ASDF looks for the system `fee.test` only in fee.test.asd, though it may be in fee.asd."
  (dolist (entry (settings "DEFINITIONS"))
    (destructuring-bind (system file) (uiop:split-string entry :separator '(#\Tab))
      (when (string= system name)
        (return (uiop:parse-native-namestring file))))))

(setf asdf:*system-definition-search-functions*
      (append asdf:*system-definition-search-functions* '(find-misnamed-system)))

(defun load-system (name)
  (handler-case (asdf:load-system name)
    (asdf:missing-component (condition) (refuse "ASDF says: ~A." condition))
    (error (condition) (finish 1 :load-error (princ-to-string condition)))))

(load-system "fiveam")

(defvar *files* (make-hash-table :test 'eq)
  "The file that defined each test, from the root. NIL for the tests of a library.")

(defun project-file (component)
  (let ((path (uiop:native-namestring (asdf:component-pathname component))))
    (when (uiop:string-prefix-p (setting "ROOT") path)
      (subseq path (length (setting "ROOT"))))))

(defun testables ()
  (mapcar #'5am:get-test (5am:test-names)))

(defmethod asdf:perform :after ((operation asdf:load-op) (file asdf:cl-source-file))
  (dolist (test (testables))
    (unless (nth-value 1 (gethash test *files*))
      (setf (gethash test *files*) (project-file file)))))

;; ASDF's clock counts whole seconds, so it misses an edit in the second of the last compilation.
(defmethod asdf:operation-done-p ((operation asdf:compile-op) (file asdf:cl-source-file))
  (not (and (project-file file)
            (eql (uiop:safe-file-write-date (asdf:component-pathname file))
                 (uiop:safe-file-write-date (first (asdf:output-files operation file)))))))

;;; Coverage. Instrumented code is compiled into our own folder, never into the user's cache.

(defvar *measured* (uiop:read-file-lines (uiop:parse-native-namestring (setting "MEASURED"))
                                         :external-format :utf-8))
(defvar *pages* (uiop:parse-native-namestring (setting "PAGES") :ensure-directory t))

(defun measured-number (file)
  (position (project-file file) *measured* :test #'equal))

(defmethod asdf:output-files :around ((operation asdf:compile-op) (file asdf:cl-source-file))
  (multiple-value-bind (outputs finalp) (call-next-method)
    (uiop:if-let (number (measured-number file))
      (values (loop for output in outputs
                    collect (make-pathname :name (princ-to-string number)
                                           :type (pathname-type output) :defaults *pages*))
              t)
      (values outputs finalp))))

(defun expand-without-inlining (expander form environment)
  "sb-cover does not credit a function with what its inlined copies ran."
  (flet ((inlinep (declaration) (and (consp declaration) (eq (first declaration) 'inline))))
    (funcall expander
             (if (and (consp form) (eq (first form) 'declaim)) (remove-if #'inlinep form) form)
             environment)))

;; On SOURCE-FILE, since FiveAM has methods on CL-SOURCE-FILE that these would replace.
(defmethod asdf:perform :around ((operation asdf:compile-op) (file asdf:source-file))
  (if (measured-number file)
      (let ((*macroexpand-hook* #'expand-without-inlining))
        (with-compilation-unit (:policy '(optimize (sb-cover:store-coverage-data 3)))
          (call-next-method)))
      (call-next-method)))

;; A top-level form's mark is in its code, which the next garbage collection would take away.
(defmethod asdf:perform :around ((operation asdf:load-op) (file asdf:source-file))
  (when (measured-number file) (sb-ext:gc))
  (call-next-method)
  (when (measured-number file) (sb-cover:save-coverage)))

(defun write-coverage ()
  "sb-cover reads the sources again, which a project's own reader syntax can defeat."
  (when *measured*
    (handler-case (sb-cover:report *pages* :external-format :utf-8)
      (error (condition)
        (format t "~&sb-cover wrote no report. ~A~%" (describe-condition condition))
        (mapc #'delete-file (uiop:directory-files *pages* "*.html"))))))

(load-system (string-downcase (setting "SYSTEM")))

;;; Suites and tests

(defun suitep (testable) (typep testable '5am::test-suite))

(defun id (symbol)
  (let ((package (symbol-package symbol)))
    (format nil "~A::~A" (and package (package-name package)) (symbol-name symbol))))

(defvar *holders* (make-hash-table :test 'eq)
  "For each test, (DEPTH . SUITE) for each suite that would run it.")

(defun note-holder (holder path)
  (loop for member being the hash-values of (5am::tests (first path))
        for testable = (if (symbolp member) (5am:get-test member) member)
        do (cond ((or (null testable) (member testable path)))
                 ((suitep testable) (note-holder holder (cons testable path)))
                 (t (push (cons (length path) holder) (gethash testable *holders*))))))

(dolist (suite (remove-if-not #'suitep (testables)))
  (note-holder suite (list suite)))

(defun suites-of (test)
  "Outermost first. A suite that was defined again has lost its earlier tests."
  (remove-duplicates (mapcar #'cdr (stable-sort (copy-list (gethash test *holders*))
                                                #'> :key #'car))))

(defun namedp (testable text)
  "TEXT is NAME, :NAME, PACKAGE:NAME or PACKAGE::NAME, in any letter case."
  (let* ((name (5am::name testable))
         (colon (position #\: text))
         (package (and colon (plusp colon) (string-upcase (subseq text 0 colon)))))
    (and (string-equal (symbol-name name) (string-left-trim ":" (subseq text (or colon 0))))
         (or (null package) (eq (find-package package) (symbol-package name))))))

(defun find-suite (text)
  (let* ((suites (remove-if-not #'suitep (testables)))
         (found (remove-if-not (lambda (suite) (namedp suite text)) suites)))
    (when (/= 1 (length found))
      (refuse "~A names ~:[no~;more than one~] FiveAM suite. There are: ~{~(~A~)~^, ~}."
              text found (mapcar #'id (remove nil (mapcar #'5am::name (or found suites))))))
    (first found)))

(defun pickedp (test pick)
  "PICK is a file or folder, a tab, and perhaps the name of a test or suite."
  (destructuring-bind (path name) (uiop:split-string pick :separator '(#\Tab))
    (and (or (string= path ".")
             (uiop:string-prefix-p (format nil "~A/" path)
                                   (format nil "~A/" (gethash test *files*))))
         (or (string= name "")
             (some (lambda (testable) (namedp testable name)) (cons test (suites-of test)))))))

(defvar *tests* (remove-if #'suitep (testables)))
(defvar *suite* (and (setting "SUITE") (find-suite (setting "SUITE"))))

(defun ownp (test)
  (cond ((setting "ONLY") (some (lambda (pick) (pickedp test pick)) (settings "ONLY")))
        (*suite* (member *suite* (suites-of test)))
        (t (gethash test *files*))))

;;; Running

(defun dependencies (form)
  (cond ((consp form) (mapcan #'dependencies (rest form)))
        (form (list (id form)))))

(defun describe-check (result)
  (let ((form (and (slot-boundp result '5am::test-expr) (5am::test-expr result))))
    (list :outcome (typecase result
                     (5am::unexpected-test-failure :errored)
                     (5am::test-failure :failed)
                     (5am::test-skipped :skipped)
                     (t :passed))
          :reason (princ-to-string (5am::reason result))
          ;; SIGNALS is the one check whose form is the name of a condition.
          :signals (and form (symbolp form) (find-class form nil) (subtypep form 'condition)))))

(defun describe-testable (testable)
  (list :id (id (5am::name testable)) :docstring (5am::description testable)))

(defun describe-test (test results)
  (list* :file (gethash test *files*)
         :own (and (ownp test) t)
         :suites (map 'vector #'describe-testable (remove nil (suites-of test) :key #'5am::name))
         :depends-on (coerce (dependencies (5am::depends-on test)) 'vector)
         :checks (map 'vector #'describe-check results)
         (describe-testable test)))

(defun fail-test (condition)
  "FiveAM handles only ERRORs, so a timeout or an exhausted stack would end the whole run."
  (when (find-restart 'ignore)
    (5am::add-result '5am::unexpected-test-failure
                     :test-expr nil :condition condition
                     :reason (describe-condition condition))
    (invoke-restart 'ignore)))

(defun run-own-tests ()
  "In the order that FiveAM itself would take."
  (let ((5am:*on-error* nil) (5am:*on-failure* nil) (*package* (find-package :cl-user))
        (5am:*debug-on-error* nil) (5am:*debug-on-failure* nil))
    (handler-bind (((and serious-condition (not error) (not sb-sys:interactive-interrupt))
                    #'fail-test))
      (5am:run (if (and *suite* (not (setting "ONLY")))
                   *suite*
                   (reverse (remove-if-not #'ownp *tests*)))))))

(let ((results (run-own-tests))
      (by-test (make-hash-table :test 'eq)))
  (dolist (result results)
    (push result (gethash (5am::test-case result) by-test)))
  (write-coverage)
  (finish (if (5am:explain! results) 0 1)
          :tests (map 'vector (lambda (test) (describe-test test (gethash test by-test)))
                      (reverse *tests*))))
